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
// fits, one piece of background work may jump the queue every few milliseconds. Thread-safe.
class Pool {
 public:
  explicit Pool(size_t threads);
  // Runs what is queued, then joins.
  ~Pool();

  void Post(absl::AnyInvocable<void() &&> work, Priority priority = Priority::kForeground);

  size_t size() const { return threads_.size(); }
  bool OwnsThisThread() const;
  // Whether foreground work is waiting for a thread.
  bool HasBacklog() const;

 private:
  using Queue = std::deque<absl::AnyInvocable<void() &&>>;

  // Null once the pool is closing and nothing is left.
  absl::AnyInvocable<void() &&> Take();

  mutable absl::Mutex mu_;
  absl::CondVar posted_;
  Queue foreground_ ABSL_GUARDED_BY(mu_);
  Queue background_ ABSL_GUARDED_BY(mu_);
  std::chrono::steady_clock::time_point background_due_ ABSL_GUARDED_BY(mu_);
  bool closing_ ABSL_GUARDED_BY(mu_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace isotrope
