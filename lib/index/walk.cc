#include "lib/index/walk.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <utility>

#include "lib/simd/vector.h"

namespace isotrope {
namespace {

constexpr Walk::Limits kUpperLimits{.width = 2};
constexpr size_t kEstimatesPerForecast = 384;

void ForEachBit(uint64_t bits, const auto& visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

}  // namespace

bool Walk::Descend(const Graph& graph, const Limits& limits) {
  codes_ = &graph.codes();
  for (const Vertex vertex : std::span(seen_).first(seen_count_)) seen_bits_[vertex / 64] = 0;
  seen_bits_.resize(std::max(seen_bits_.size(), codes_->rows() / 64 + 1));
  seen_count_ = weighed_count_ = 0;
  for (const auto& layer : graph.layers()) {
    Enter(*layer, layer == graph.layers().back() ? limits : kUpperLimits);
    if (!Resume(std::array<Vertex, 1>{0})) return false;
  }
  return true;
}

// Every vertex of a layer is in those below it, so what has been weighed still counts.
void Walk::Enter(const Links& layer, const Limits& limits) {
  layer_ = &layer;
  limits_ = &limits;
  best_.assign(hwy::RoundUpTo(limits.width, simd::kMostLanes), kNoBar);
  bar_ = kNoBar;
  frontier_.Clear();
  trail_.clear();
  // The latest are the best, and raise the bar against the others.
  for (size_t end = weighed_count_, count = 0; end > 0; end -= count) {
    count = std::min(end, kMostAtOnce / 2);
    Admit(end - count, end);
  }
}

bool Walk::Resume(std::span<const Vertex> starts) {
  See(starts);
  for (size_t next_forecast = seen_count_ + kEstimatesPerForecast;;) {
    if (seen_count_ >= next_forecast) {
      if (Forecast() > limits_->most_estimates) return false;
      next_forecast = seen_count_ + std::max(kEstimatesPerForecast, seen_count_ / 8);
    }
    // The next vertex's neighbours come from memory while the last one's are weighed.
    const size_t arrived = seen_count_;
    const std::optional<ScoredVertex> next = frontier_.Take(bar_);
    if (next) {
      trail_.push_back(*next);
      See(layer_->PlacesOf(next->vertex));
    }
    if (weighed_count_ < arrived) {
      Weigh(arrived);
    } else if (!next) {
      return true;
    }
  }
}

void Walk::See(std::span<const Vertex> vertices) {
  if (seen_.size() < seen_count_ + vertices.size()) {
    seen_.resize(2 * (seen_count_ + vertices.size()));
    scores_.resize(seen_.size());
  }
  // A mask, since a branch for each would be guessed wrong half of the time.
  uint64_t* const bits = seen_bits_.data();
  uint64_t seen = ~uint64_t{0};
  for (const Vertex vertex : std::views::reverse(vertices)) {
    seen = 2 * seen + (bits[vertex / 64] >> vertex % 64 & 1);
  }
  Vertex* const first = seen_.data() + seen_count_;
  Vertex* end = first;
  ForEachBit(~seen, [&](size_t i) { *end++ = vertices[i]; });
  codes_->Prefetch({first, end});
  for (const Vertex vertex : std::span(first, end)) bits[vertex / 64] |= uint64_t{1} << vertex % 64;
  seen_count_ += end - first;
}

void Walk::Weigh(size_t end) {
  const size_t begin = std::exchange(weighed_count_, end);
  codes_->Estimate(query_, {&seen_[begin], end - begin}, &scores_[begin]);
  Admit(begin, end);
}

void Walk::Admit(size_t begin, size_t end) {
  const std::span<const float> scores(&scores_[begin], end - begin);
  const std::span<const Vertex> vertices(&seen_[begin], end - begin);
  if (uint64_t better = simd::MaskFrom(scores, best_[limits_->width - 1]); better != 0) {
    if (limits_->is_wanted) {
      ForEachBit(better, [&](size_t i) {
        if (!(*limits_->is_wanted)(vertices[i])) better ^= uint64_t{1} << i;
      });
    }
    std::array<float, kMostAtOnce> offers;
    size_t count = 0;
    ForEachBit(better, [&](size_t i) { offers[count++] = scores[i]; });
    simd::KeepHighest(best_, std::span(offers).first(count));
    bar_ = best_[limits_->width - 1];
    if (bar_ > kNoBar && limits_->slack > 0) {
      // Among near-duplicates a share of the distance would be less than an estimate's error.
      bar_ -= std::max(limits_->slack * (1 - bar_), codes_->ErrorAt(bar_));
    }
  }
  ForEachBit(simd::MaskFrom(scores, bar_), [&](size_t i) {
    layer_->Prefetch(vertices[i]);
    frontier_.Add({scores[i], vertices[i]});
  });
}

// Each vertex still to go on from leads to about as many new ones as those before it did.
size_t Walk::Forecast() const {
  const auto ahead =
      std::ranges::count_if(frontier_.scores(), [&](float score) { return score >= bar_; });
  return seen_count_ + ahead * seen_count_ / trail_.size();
}

float Walk::last_of_best() const {
  const auto end = std::ranges::find(std::span(best_).first(limits_->width), kNoBar);
  return best_.front() == kNoBar ? 0 : *std::prev(end);
}

}  // namespace isotrope
