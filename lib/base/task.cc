#include "lib/base/task.h"

#include <cstddef>
#include <latch>
#include <memory>

#include "absl/time/clock.h"

namespace isotrope {

// Shared with the pool, where a helper may still be queued after the loop has ended. Such a
// helper finds no slice to claim, and so never touches `task` or `body`.
struct Task::Loop {
  Task& task;
  absl::FunctionRef<void(size_t, size_t)> body;
  size_t count;
  size_t slice;
  size_t slices = (count + slice - 1) / slice;
  std::atomic<size_t> next = 0;
  std::atomic<bool> skipped = false;
  std::latch done{static_cast<ptrdiff_t>(slices)};

  bool RunOne() {
    const size_t claimed = next++;
    if (claimed >= slices) return false;
    if (!skipped && task.Check().ok()) {
      body(claimed * slice, std::min(count, (claimed + 1) * slice));
      task.Report(static_cast<double>(claimed + 1) / static_cast<double>(slices));
    } else {
      skipped = true;
    }
    done.count_down();
    return true;
  }

  // Goes to the back of the queue after every slice.
  static void Help(std::shared_ptr<Loop> loop, Pool& pool, Priority priority) {
    pool.Post(
        [loop = std::move(loop), &pool, priority]() mutable {
          if (loop->RunOne()) Help(std::move(loop), pool, priority);
        },
        priority);
  }
};

std::function<bool()> Task::After(absl::Duration patience) {
  return [end = absl::Now() + patience] { return absl::Now() > end; };
}

absl::Status Task::ForEachSlice(size_t count, size_t slice,
                                absl::FunctionRef<void(size_t, size_t)> body) {
  if (count <= slice) {  // Less work than handing it over would be.
    if (count > 0) body(0, count);
    return absl::OkStatus();
  }
  const auto loop = std::make_shared<Loop>(*this, body, count, slice);
  // A pool thread must work while it waits, or the pool could end up with only waiters.
  const bool takes_part = pool_ == nullptr || pool_->OwnsThisThread();
  const size_t workers = pool_ == nullptr ? 1 : std::min(pool_->size(), loop->slices);
  for (size_t i = takes_part ? 1 : 0; i < workers; ++i) Loop::Help(loop, *pool_, priority_);
  while (takes_part && loop->RunOne()) GiveWay();
  loop->done.wait();
  return loop->skipped ? absl::CancelledError("cancelled") : absl::OkStatus();
}

void Task::Keep(std::shared_ptr<const void> bytes) {
  absl::MutexLock lock(kept_mu_);
  kept_.push_back(std::move(bytes));
}

std::shared_ptr<const void> Task::Kept() const {
  absl::MutexLock lock(kept_mu_);
  return std::make_shared<decltype(kept_)>(kept_);
}

absl::Status Task::Check() const {
  return abandoned_ && abandoned_() ? absl::CancelledError("cancelled") : absl::OkStatus();
}

}  // namespace isotrope
