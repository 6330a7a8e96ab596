#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstddef>

#include "isotrope/v1/version_service.pb.h"

namespace isotrope {

// The recall of one plan on real queries, a few of which are repeated exactly. Thread-safe.
class RecallMonitor {
 public:
  using Clock = std::chrono::steady_clock;

  // True for one caller, when the next sample is due.
  bool Claim() {
    Clock::time_point due = due_;
    const Clock::time_point now = Clock::now();
    return now >= due && due_.compare_exchange_strong(due, now + kLeastInterval);
  }

  // Sampling may take a hundredth of one thread's time.
  void Add(size_t found, size_t wanted, Clock::duration took) {
    wanted_ += wanted;
    found_ += found;
    ++queries_;
    due_ = Clock::now() + std::max<Clock::duration>(kLeastInterval, 100 * took);
  }

  // Whether enough has been sampled to tell that it misses the target. A query's misses come
  // together, so each query counts as two trials, not ten.
  bool FallsShortOf(double target) const {
    const auto trials = 2 * static_cast<double>(queries_);
    const double recall =
        static_cast<double>(found_) / static_cast<double>(std::max<size_t>(wanted_, 1));
    return queries_ >= kFewestSamples &&
           recall < target - 3 * std::sqrt(target * (1 - target) / trials);
  }

  void Describe(v1::SearchPlan& plan) const {
    const auto found = static_cast<double>(found_);
    plan.set_sampled_queries(queries_);
    if (wanted_ > 0) plan.set_sampled_recall(found / static_cast<double>(wanted_));
  }

 private:
  static constexpr std::chrono::milliseconds kLeastInterval{100};
  static constexpr size_t kFewestSamples = 30;

  std::atomic<Clock::time_point> due_;
  std::atomic<size_t> queries_ = 0;
  std::atomic<size_t> found_ = 0;
  std::atomic<size_t> wanted_ = 0;
};

}  // namespace isotrope
