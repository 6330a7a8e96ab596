#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "lib/base/pool.h"

namespace isotrope {

// The bounded queue in front of a pool. Thread-safe.
class Lane {
 public:
  Lane(std::string_view name, Pool& pool, size_t queue) : name_(name), pool_(pool), queue_(queue) {}

  // Takes a place for a call that has `time_left`. ResourceExhausted: there is none, or the call
  // would spend most of its time waiting. Such calls would expire halfway, and under overload the
  // server would be busy and finish nothing.
  absl::Status Enter(absl::Duration time_left);
  void Leave(absl::Duration ran);

  std::string_view name() const { return name_; }
  Pool& pool() const { return pool_; }
  size_t in_flight() const { return in_flight_; }
  size_t refusals() const { return refusals_; }

 private:
  const std::string_view name_;
  Pool& pool_;
  const size_t queue_;
  std::atomic<size_t> in_flight_ = 0;
  std::atomic<size_t> refusals_ = 0;
  std::atomic<double> typical_seconds_ = 0;
};

}  // namespace isotrope
