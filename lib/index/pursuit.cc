#include "lib/index/pursuit.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "lib/simd/vector.h"

namespace isotrope {
namespace {

constexpr int kMostScouts = 3;
constexpr Walk::Limits kScoutLimits{.width = 2};
constexpr size_t kLeads = 16;  // The last of a scout's trail.

// How well a vertex may be hoped to point along the rest of a query. Only a thorough search
// allows for a perfect match. The numbers were measured to spare token vectors, which rarely
// need a scout, at no loss to questions about passages.
float Hope(float slack) { return std::min(1.f, 0.4f + 4 * slack); }

Vertex BestOf(const Walk& walk) {
  return std::ranges::max(walk.trail(), {}, &ScoredVertex::score).vertex;
}

}  // namespace

bool Pursuit::Run(const Graph& graph, std::span<const float> query, const Walk::Limits& limits) {
  const simd::LevelCodes& codes = graph.codes();
  scouted_ = 0;
  if (!walk_.Run(graph, query, limits)) return false;

  const std::span<const float> origin = codes.origin();
  const float radius = std::sqrt(std::abs(1 - simd::Dot(origin, origin)));
  rest_.resize(query.size());
  scratch_.resize(query.size() + 64);
  simd::ScaleAndShift(query.data(), 1, origin, rest_.data());
  Vertex found = BestOf(walk_);
  for (int scouts = 0; scouts < kMostScouts; ++scouts) {
    const std::span<float> explained = codes.Decode(found, scratch_.data());
    simd::ScaleAndShift(explained.data(), 1, origin, explained.data());
    simd::Scale(explained,
                simd::Dot(rest_, explained) / (simd::Dot(explained, explained) + 1e-12f));
    simd::ScaleAndShift(rest_.data(), 1, explained, rest_.data());
    const float length = std::sqrt(simd::Dot(rest_, rest_));
    const float bar = walk_.last_of_best();
    const float hoped = simd::Dot(query, origin) + Hope(limits.slack) * length * radius;
    if (!(hoped > bar && length > 1e-6f)) break;

    // Scaled to lie among the vertices: -(-radius / length * rest - origin).
    const std::span<float> sought = explained;
    simd::ScaleAndShift(rest_.data(), -radius / length, origin, sought.data());
    simd::Scale(sought, -1);
    scout_.Run(graph, std::span<const float>(sought), kScoutLimits);
    scouted_ += scout_.estimates();
    leads_.clear();
    for (const auto step : scout_.trail() | std::views::reverse | std::views::take(kLeads)) {
      leads_.push_back(step.vertex);
    }
    if (!walk_.Resume(leads_)) return false;
    if (walk_.last_of_best() == bar) break;
    found = BestOf(scout_);
  }
  return true;
}

}  // namespace isotrope
