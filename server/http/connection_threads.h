#pragma once

#include <cstddef>
#include <functional>
#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "httplib.h"

namespace isotrope {

// A thread for each connection. In httplib's own pool, a new connection can wait for an idle one
// to time out.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  explicit ConnectionThreads(size_t limit) : limit_(limit) {}

  // On false, httplib closes the connection.
  bool enqueue(std::function<void()> serve) override {
    absl::MutexLock lock(mu_);
    if (open_ == limit_) return false;
    std::thread([this, serve = std::move(serve)] {
      serve();
      absl::MutexLock closing(mu_);
      --open_;
    }).detach();
    ++open_;
    return true;
  }

  void shutdown() override {
    absl::MutexLock lock(mu_, absl::Condition(+[](size_t* open) { return *open == 0; }, &open_));
  }

 private:
  const size_t limit_;
  absl::Mutex mu_;
  size_t open_ ABSL_GUARDED_BY(mu_) = 0;
};

}  // namespace isotrope
