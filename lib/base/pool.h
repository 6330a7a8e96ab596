#pragma once

#include <cstddef>
#include <deque>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/any_invocable.h"
#include "absl/synchronization/mutex.h"

namespace isotrope {

enum class Priority { kForeground, kBackground };

// On a background thread, lets any thread that waits for this core have it. The kernel would only
// look at its next tick, milliseconds away. It is cheap enough to call for each record.
void GiveWay();

// A fixed set of threads, which start work in the order posted. Background work has threads of its
// own, which the kernel interrupts for foreground work, but never starves. Thread-safe.
class Pool {
 public:
  // Work runs in the background if either `ceiling` or its own priority says so.
  explicit Pool(size_t threads, Priority ceiling = Priority::kForeground);
  // Runs what is queued, then joins.
  ~Pool();

  void Post(absl::AnyInvocable<void() &&> work, Priority priority = Priority::kForeground);

  size_t size() const { return size_; }
  bool OwnsThisThread() const;
  // Whether foreground work is waiting for a thread.
  bool HasBacklog() const;

 private:
  // The threads of one priority.
  struct Crew {
    std::deque<absl::AnyInvocable<void() &&>> queue;
    absl::CondVar posted;
    std::vector<std::jthread> threads;
  };

  // Starts its threads, if this is its first work.
  Crew& CrewFor(Priority priority) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void Work(Crew& crew);

  const size_t size_;
  const Priority ceiling_;
  mutable absl::Mutex mu_;
  Crew foreground_ ABSL_GUARDED_BY(mu_);
  Crew background_ ABSL_GUARDED_BY(mu_);
  size_t unfinished_ ABSL_GUARDED_BY(mu_) = 0;
  bool closing_ ABSL_GUARDED_BY(mu_) = false;
};

}  // namespace isotrope
