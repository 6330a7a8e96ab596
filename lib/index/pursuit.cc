#include "lib/index/pursuit.h"

#include <cmath>

#include "lib/simd/vector.h"

namespace isotrope {
namespace {

constexpr int kMostScouts = 3;
constexpr size_t kScoutWidth = 2;

}  // namespace

bool Pursuit::Run(const Graph& graph, std::span<const float> query, const Walk::Limits& limits) {
  const simd::LevelCodes& codes = graph.codes();
  scouted_ = 0;
  codes.Prepare(query, coded_);
  if (!graph.Search(coded_, limits, walk_)) return false;

  const std::span<const float> origin = codes.origin();
  const float radius = std::sqrt(std::abs(1 - simd::Dot(origin, origin)));
  rest_.resize(query.size());
  scratch_.resize(query.size() + 64);
  simd::ScaleAndShift(query.data(), 1, origin, rest_.data());
  Vertex found = walk_.leaders().front();
  for (int scouts = 0; scouts < kMostScouts; ++scouts) {
    const std::span<float> explained = codes.Decode(found, scratch_.data());
    simd::ScaleAndShift(explained.data(), 1, origin, explained.data());
    simd::Scale(explained,
                simd::Dot(rest_, explained) / (simd::Dot(explained, explained) + 1e-12f));
    simd::ScaleAndShift(rest_.data(), 1, explained, rest_.data());
    const float length = std::sqrt(simd::Dot(rest_, rest_));
    const float bar = walk_.last_of_best();
    // Not even a vertex that points along all the rest would be among the best.
    if (!(simd::Dot(query, origin) + length * radius > bar && length > 1e-6f)) break;

    // Scaled to lie among the vertices: -(-radius / length * rest - origin).
    const std::span<float> sought = explained;
    simd::ScaleAndShift(rest_.data(), -radius / length, origin, sought.data());
    simd::Scale(sought, -1);
    codes.Prepare(sought, coded_rest_);
    graph.Search(coded_rest_, {kScoutWidth}, scout_);
    scouted_ += scout_.estimates();
    const Walk::Leaders leaders = scout_.leaders();
    if (!graph.Resume(coded_, leaders, limits, walk_)) return false;
    if (walk_.last_of_best() == bar) break;
    found = leaders.front();
  }
  return true;
}

}  // namespace isotrope
