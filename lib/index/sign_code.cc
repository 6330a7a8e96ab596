#include "lib/index/sign_code.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "absl/container/fixed_array.h"
#include "lib/simd/vector.h"

namespace isotrope {
namespace {

using Scratch = absl::FixedArray<float, 2048>;

// The share of a Gaussian's variance that its sign does not explain.
constexpr float kUnexplained = 1 - 2 / std::numbers::pi_v<float>;

// The estimate and the exact score round differently, even where a code loses nothing.
constexpr float kRoundingSlack = 1e-6f;

simd::SignTables TablesAbout(std::span<const float> origin, std::span<const float> query) {
  Scratch centred(query.size());
  simd::ScaleAndShift(query.data(), 1, origin, centred.data());
  return simd::SignTables(centred);
}

}  // namespace

SignCode EncodeResidual(std::span<const float> y, std::span<const float> centre,
                        std::span<const float> origin, uint8_t* bits) {
  Scratch residual(y.size());
  simd::ScaleAndShift(y.data(), 1, centre, residual.data());
  const float squared_length = simd::Dot(residual, residual);
  const float along_centre = simd::Dot(residual, centre);
  const float sizes = simd::TakeSigns(residual, bits);
  const float factor = sizes > 0 ? squared_length / sizes : 0;
  const std::span<const float> signs = residual;
  return {factor, along_centre - factor * (simd::Dot(signs, centre) - simd::Dot(signs, origin))};
}

CodedQuery::CodedQuery(std::vector<float> rotated, std::span<const float> origin)
    : vector_(std::move(rotated)),
      squared_length_(simd::Dot(vector_, vector_)),
      tables_(TablesAbout(origin, vector_)) {}

simd::SignBlocks::Probe CodedQuery::Probe(float centre_dot, float centre_squared,
                                          float margin) const {
  const float squared_distance = std::max(0.f, squared_length_ - 2 * centre_dot + centre_squared);
  const float error = std::sqrt(kUnexplained * squared_distance + tables_.noise * tables_.noise);
  return {.tables = &tables_,
          .bias = tables_.bias + margin * error,
          .base = centre_dot + kRoundingSlack};
}

}  // namespace isotrope
