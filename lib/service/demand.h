#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>

namespace isotrope {

// Whether a version is busy: it has served 10,000 queries within a day, and not over a day ago.
// Thread-safe.
class Demand {
 public:
  static constexpr size_t kQueriesWhenBusy = 10'000;

  // One that had a graph when this process started is given a day to show it again.
  explicit Demand(bool was_busy = false) : was_quick_(was_busy) {}

  // True for a call that finds it busy anew.
  bool Count(size_t queries) {
    const size_t earlier = served_.fetch_add(queries);
    if (earlier / kQueriesWhenBusy == (earlier + queries) / kQueriesWhenBusy) return false;
    const Clock::time_point now = Clock::now();
    return was_quick_ = now - lap_start_.exchange(now) < kDay;
  }

  bool is_busy() const { return was_quick_ && Clock::now() - lap_start_.load() < kDay; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::hours kDay{24};

  std::atomic<size_t> served_ = 0;
  std::atomic<Clock::time_point> lap_start_ = Clock::now();  // A lap is 10,000 queries.
  std::atomic<bool> was_quick_;
};

}  // namespace isotrope
