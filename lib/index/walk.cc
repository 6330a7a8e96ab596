#include "lib/index/walk.h"

#include <algorithm>
#include <array>
#include <functional>

namespace isotrope {
namespace {

constexpr size_t kMostAtOnce = 128;
constexpr size_t kEstimatesPerForecast = 384;

}  // namespace

bool Walk::Run(const Links& links, const simd::LevelCodes& codes,
               const simd::LevelCodes::Query& query, std::span<const Vertex> starts,
               const Limits& limits) {
  Forget(links.vertices());
  return Resume(links, codes, query, starts, limits);
}

Walk::Leaders Walk::leaders() {
  Leaders best(std::min(kLeaders, trail_.size()));
  std::ranges::partial_sort(trail_, trail_.begin() + std::ssize(best), std::greater<>());
  for (size_t i = 0; i < best.size(); ++i) best[i] = trail_[i].vertex;
  return best;
}

bool Walk::Resume(const Links& links, const simd::LevelCodes& codes,
                  const simd::LevelCodes::Query& query, std::span<const Vertex> starts,
                  const Limits& limits) {
  size_t weighed = seen_count_;
  See(starts, codes);
  for (size_t next_forecast = weighed + kEstimatesPerForecast;;) {
    if (seen_count_ >= next_forecast) {
      if (Forecast() > limits.most_estimates) return false;
      next_forecast = seen_count_ + std::max(kEstimatesPerForecast, seen_count_ / 8);
    }
    // The next vertex's neighbours come from memory while the last one's are weighed.
    const size_t arrived = seen_count_;
    if (!open_.empty() && open_.front().score >= bar_) {
      std::ranges::pop_heap(open_, std::less<>());
      trail_.push_back(open_.back());
      open_.pop_back();
      See(links.PlacesOf(trail_.back().vertex), codes);
    } else if (weighed == arrived) {
      return true;
    }
    Weigh(weighed, arrived, links, codes, query, limits);
    weighed = arrived;
  }
}

// Each vertex still to go on from leads to about as many new ones as those before it did.
size_t Walk::Forecast() const {
  const auto ahead = std::ranges::count_if(open_, [&](Step step) { return step.score >= bar_; });
  return seen_count_ + ahead * seen_count_ / trail_.size();
}

void Walk::Forget(size_t vertices) {
  for (const Vertex vertex : std::span(seen_).first(seen_count_)) seen_bits_[vertex / 64] = 0;
  seen_bits_.resize(std::max(seen_bits_.size(), vertices / 64 + 1));
  seen_count_ = 0;
  open_.clear();
  best_.clear();
  trail_.clear();
  bar_ = std::numeric_limits<float>::lowest();
}

void Walk::See(std::span<const Vertex> vertices, const simd::LevelCodes& codes) {
  if (seen_.size() < seen_count_ + kMostAtOnce) seen_.resize(2 * (seen_count_ + kMostAtOnce));
  Vertex* const first = &seen_[seen_count_];
  Vertex* next = first;
  uint64_t* const bits = seen_bits_.data();
  for (const Vertex vertex : vertices) {  // A branch would be guessed wrong half of the time.
    const uint64_t word = bits[vertex / 64];
    const uint64_t bit = uint64_t{1} << vertex % 64;
    bits[vertex / 64] = word | bit;
    *next = vertex;
    next += (word & bit) == 0;
  }
  for (const Vertex vertex : std::span(first, next)) codes.Prefetch(vertex);
  seen_count_ += next - first;
}

void Walk::Weigh(size_t begin, size_t end, const Links& links, const simd::LevelCodes& codes,
                 const simd::LevelCodes::Query& query, const Limits& limits) {
  const auto vertices = std::span(seen_).subspan(begin, end - begin);
  std::array<float, kMostAtOnce> scores;
  codes.Estimate(query, vertices, scores.data());
  std::array<Step, kMostAtOnce> passed;
  size_t count = 0;
  for (size_t i = 0; i < vertices.size(); ++i) {
    passed[count] = {scores[i], vertices[i]};
    count += scores[i] >= bar_;
  }
  for (const Step step : std::span(passed).first(count)) {
    links.Prefetch(step.vertex);
    open_.push_back(step);
    std::ranges::push_heap(open_, std::less<>());
    const bool full = best_.size() == limits.width;
    if (full && step.score <= best_.front()) continue;
    if (limits.is_wanted && !(*limits.is_wanted)(step.vertex)) continue;
    if (full) {
      std::ranges::pop_heap(best_, std::greater<>());
      best_.pop_back();
    }
    best_.push_back(step.score);
    std::ranges::push_heap(best_, std::greater<>());
  }
  if (best_.size() < limits.width) return;
  bar_ = best_.front();
  // Among near-duplicates a share of the distance would be less than an estimate's error.
  if (limits.slack > 0) bar_ -= std::max(limits.slack * (1 - bar_), codes.ErrorAt(bar_));
}

}  // namespace isotrope
