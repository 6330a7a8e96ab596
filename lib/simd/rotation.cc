#include "lib/simd/rotation.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "absl/container/fixed_array.h"
#include "lib/base/hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/rotation.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which compiles this file once for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr float kHalfRoot2 = std::numbers::sqrt2_v<float> / 2;

// Each stage turns coordinate i and i + half by 45 degrees, and interleaves the two results.
// The number of stages is even, so the result ends in `x`.
void Butterflies(std::span<const float> signs, size_t half, float* x, float* scratch) {
  const hn::CappedTag<float, 32> d;
  for (size_t stage = 0; stage < signs.size(); stage += half) {
    for (size_t i = 0; i < half; i += hn::Lanes(d)) {
      const auto a = hn::Mul(hn::LoadU(d, x + i), hn::Set(d, kHalfRoot2));
      const auto b = hn::LoadU(d, x + half + i);
      const auto sign = hn::LoadU(d, signs.data() + stage + i);
      hn::StoreInterleaved2(hn::MulAdd(b, sign, a), hn::NegMulAdd(b, sign, a), d, scratch + 2 * i);
    }
    std::swap(x, scratch);
  }
}

}  // namespace isotrope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isotrope::simd {

Rotation::Rotation(size_t dimension) : padded_(hwy::RoundUpTo(dimension, 64)) {
  // After log2(size) stages every input has reached every output; a few more mix them again.
  const size_t stages = hwy::RoundUpTo(std::bit_width(padded_) + 2, 2);
  Random random(/*seed=*/1);
  signs_.resize(stages * padded_ / 2);
  for (float& sign : signs_) sign = random.Sign() * HWY_NAMESPACE::kHalfRoot2;
}

HWY_EXPORT(Butterflies);
void Rotation::Apply(std::span<const float> in, float* out) const {
  std::fill(std::ranges::copy(in, out).out, out + padded_, 0.f);
  absl::FixedArray<float, 2048> scratch(padded_);
  HWY_DYNAMIC_DISPATCH(Butterflies)(signs_, padded_ / 2, out, scratch.data());
}

}  // namespace isotrope::simd
#endif
