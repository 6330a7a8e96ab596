#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/any_invocable.h"
#include "absl/synchronization/mutex.h"

namespace isotrope {

enum class Priority { kForeground, kBackground };

// A fixed set of threads. Foreground work goes first; so that a busy server still finishes its
// fits, one piece of background work may jump the queue every few milliseconds. While foreground
// work keeps arriving, one thread stays free for it. Thread-safe.
class Pool {
 public:
  explicit Pool(size_t threads);
  // Runs what is queued, then joins.
  ~Pool();

  void Post(absl::AnyInvocable<void() &&> work, Priority priority = Priority::kForeground);

  size_t size() const { return size_; }
  bool OwnsThisThread() const;
  // Whether foreground work is waiting for a thread.
  bool HasBacklog() const;

 private:
  using Queue = std::deque<absl::AnyInvocable<void() &&>>;

  using Clock = std::chrono::steady_clock;

  void Work();
  // Null if this thread should wait.
  Queue* NextQueue() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  const size_t size_;
  mutable absl::Mutex mu_;
  absl::CondVar posted_;
  Queue foreground_ ABSL_GUARDED_BY(mu_);
  Queue background_ ABSL_GUARDED_BY(mu_);
  Clock::time_point background_due_ ABSL_GUARDED_BY(mu_);
  Clock::time_point quiet_from_ ABSL_GUARDED_BY(mu_);
  size_t in_background_ ABSL_GUARDED_BY(mu_) = 0;
  bool closing_ ABSL_GUARDED_BY(mu_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace isotrope
