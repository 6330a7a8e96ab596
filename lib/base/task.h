#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "lib/base/pool.h"

namespace isotrope {

// One request's or job's claim on the pool: its priority, whether it is still wanted, and how far
// it has come. Thread-safe.
class Task {
 public:
  // Computes on the calling thread alone.
  Task() = default;
  // `abandoned` is polled between slices, from any thread.
  Task(Pool& pool, Priority priority, std::function<bool()> abandoned = nullptr)
      : Task(&pool, priority, std::move(abandoned)) {}

  // The `abandoned` of a task that may take `patience` from now.
  static std::function<bool()> After(absl::Duration patience);

  // Calls body(begin, end) over [0, count) in slices of `slice`, in parallel, and returns when all
  // have ended. Searches get their turn between slices, so `body` must not block.
  // Cancelled: the task was abandoned, and some slices were skipped.
  absl::Status ForEachSlice(size_t count, size_t slice,
                            absl::FunctionRef<void(size_t, size_t)> body);

  // Cancelled if the task was abandoned.
  absl::Status Check() const;

  // Names the step that follows. `stage` must be a literal.
  void Begin(const char* stage) {
    stage_ = stage;
    progress_ = 0;
  }
  // For steps that are no single ForEachSlice, which reports by itself.
  void Report(double progress) { progress_ = progress; }
  const char* stage() const { return stage_; }
  double progress() const { return progress_; }

  // Owns what other nodes sent, so that views of it are valid for as long as the task lives.
  void Keep(std::shared_ptr<const void> bytes);
  // What it has kept so far, for views that must outlive it.
  std::shared_ptr<const void> Kept() const;
  // A task for one step of this one. What it keeps goes when it does.
  Task Step() const { return {pool_, priority_, abandoned_}; }

  // False on a thread of the pool, which other nodes' answers may be waiting for.
  bool MayWait() const { return pool_ == nullptr || !pool_->OwnsThisThread(); }

 private:
  struct Loop;

  Task(Pool* pool, Priority priority, std::function<bool()> abandoned)
      : pool_(pool), priority_(priority), abandoned_(std::move(abandoned)) {}

  Pool* pool_ = nullptr;
  Priority priority_ = Priority::kForeground;
  std::function<bool()> abandoned_;
  std::atomic<const char*> stage_ = "";
  std::atomic<double> progress_ = 0;
  mutable absl::Mutex kept_mu_;
  std::vector<std::shared_ptr<const void>> kept_ ABSL_GUARDED_BY(kept_mu_);
};

// How many items make a slice of about a third of a millisecond, at `cost` multiply-adds each.
// Never fewer than `least`, which is what the body needs to run at full speed.
constexpr size_t SliceFor(size_t cost, size_t least = 1) {
  return std::max(least, size_t{12'000'000} / std::max<size_t>(cost, 1));
}

}  // namespace isotrope
