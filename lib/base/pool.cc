#include "lib/base/pool.h"

#include <omp.h>

#include <utility>

namespace isotrope {
namespace {

constexpr std::chrono::milliseconds kLongestBackgroundWait{4};

thread_local const Pool* owner = nullptr;

}  // namespace

Pool::Pool(size_t threads) {
  for (size_t i = 0; i < threads; ++i) {
    threads_.emplace_back([this] {
      owner = this;
      omp_set_num_threads(1);  // Or BLAS and FAISS start a team of their own under each thread.
      while (auto work = Take()) std::move(work)();
    });
  }
}

Pool::~Pool() {
  {
    absl::MutexLock lock(mu_);
    closing_ = true;
  }
  posted_.SignalAll();
  for (std::jthread& thread : threads_) thread.join();
}

void Pool::Post(absl::AnyInvocable<void() &&> work, Priority priority) {
  {
    absl::MutexLock lock(mu_);
    (priority == Priority::kForeground ? foreground_ : background_).push_back(std::move(work));
  }
  posted_.Signal();
}

bool Pool::OwnsThisThread() const { return owner == this; }

bool Pool::HasBacklog() const {
  absl::MutexLock lock(mu_);
  return !foreground_.empty();
}

absl::AnyInvocable<void() &&> Pool::Take() {
  absl::MutexLock lock(mu_);
  while (foreground_.empty() && background_.empty()) {
    if (closing_) return nullptr;
    posted_.Wait(&mu_);
  }
  Queue* queue = &foreground_;
  if (!background_.empty()) {
    const auto now = std::chrono::steady_clock::now();
    if (foreground_.empty() || now >= background_due_) {
      queue = &background_;
      background_due_ = now + kLongestBackgroundWait;
    }
  }
  auto work = std::move(queue->front());
  queue->pop_front();
  return work;
}

}  // namespace isotrope
