#include "lib/index/router.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/container/fixed_array.h"
#include "lib/simd/vector.h"

namespace isotrope {
namespace {

// A centre that is missed is one at the edge of reach, so a small margin loses little.
constexpr float kMargin = 0.75f;

}  // namespace

Router::Router(Matrix centres)
    : centres_(std::move(centres)),
      origin_(centres_.cols()),
      directions_(centres_.cols(), centres_.rows()) {
  for (size_t p = 0; p < size(); ++p) {
    const float squared = simd::Dot(centre(p), centre(p));
    squared_lengths_.push_back(squared);
    inverse_lengths_.push_back(squared > 0 ? 1 / std::sqrt(squared) : 0);
    for (size_t i = 0; i < origin_.size(); ++i) {
      origin_[i] += centre(p)[i] / static_cast<float>(size());
    }
  }
  std::vector<uint8_t> bits(origin_.size() / 8);
  for (size_t p = 0; p < size(); ++p) {
    std::vector<float> direction(centre(p).begin(), centre(p).end());
    simd::Scale(direction, inverse_lengths_[p]);
    const SignCode code = EncodeResidual(direction, origin_, origin_, bits.data());
    directions_.Append(bits.data(), code.factor, code.offset);
  }
}

Router::Stop Router::At(uint32_t partition, const CodedQuery& query) const {
  const float dot = simd::Dot(query.vector(), centre(partition));
  return {partition, dot, dot * inverse_lengths_[partition]};
}

std::vector<Router::Stop> Router::Near(const CodedQuery& query, float reach, float further) const {
  const float typical = simd::Dot(query.vector(), origin_);
  absl::FixedArray<uint32_t, 4200> slots(size() + 80);
  absl::FixedArray<float, 4200> bounds(slots.size());
  simd::SignBlocks::Probe probe = query.Probe(typical, simd::Dot(origin_, origin_), kMargin);
  probe.bar = std::numeric_limits<float>::lowest();
  probe.slots = slots.data();
  probe.values = bounds.data();
  directions_.Scan(0, size(), {&probe, 1});

  const float drop = reach * (1 - typical) + further;
  const std::span<const float> all(bounds.data(), size());
  const uint32_t likeliest = simd::IndexOfMax(all);
  const float bar = std::min(At(likeliest, query).closeness - drop, bounds[likeliest]);
  const auto likely = simd::IndicesFrom(all, bar);
  std::vector<Stop> stops(likely.size());
  for (size_t i = 0; i < stops.size(); ++i) stops[i] = At(likely[i], query);
  std::erase_if(stops, [least = Closest(stops).closeness - drop](const Stop& stop) {
    return stop.closeness < least;
  });
  return stops;
}

const Router::Stop& Router::Closest(std::span<const Stop> stops) {
  return *std::ranges::max_element(stops, {}, &Stop::closeness);
}

}  // namespace isotrope
