// Operations on single vectors. Like every kernel in this folder they choose the CPU's best
// instruction set at run time, and sum in an order that does not depend on what else is in a batch.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

namespace isotrope::simd {

inline constexpr size_t kMostLanes = 16;

float Dot(std::span<const float> a, std::span<const float> b);

// out = scale * x - shift, rounded as CentredDots rounds it. `out` may be `x` or `shift`.
void ScaleAndShift(const float* x, float scale, std::span<const float> shift, float* out);

// x *= scale.
void Scale(std::span<float> x, float scale);

// x *= scales, element by element.
void ScaleEach(std::span<float> x, const float* scales);

// x = x * scales, element by element, held within [-1, 1].
void ScaleToCosines(std::span<float> x, const float* scales);

// The place of the first of the largest values. `x` is not empty.
size_t IndexOfMax(std::span<const float> x);

// The lowest of the `count` highest values, or of all if there are fewer. Neither is empty.
float LeastOfHighest(std::span<const float> x, size_t count);

// The places of the values that reach `bar`, in order. Valid until this thread's next call.
std::span<const uint32_t> IndicesFrom(std::span<const float> x, float bar);

// The same as a bit for each of at most 64 values.
uint64_t MaskFrom(std::span<const float> x, float bar);

// Leaves in `highest`, which is in falling order, the highest of its own values and of `offers`.
// Its size is a multiple of kMostLanes. `offers` is overwritten.
void KeepHighest(std::span<float> highest, std::span<float> offers);

}  // namespace isotrope::simd

namespace isotrope {

// A vector as written, with the factor that takes it to unit length.
struct VectorRef {
  const float* values;
  float inverse_length;

  static VectorRef Of(std::span<const float> vector) {
    return {vector.data(), 1 / std::sqrt(simd::Dot(vector, vector))};
  }
};

}  // namespace isotrope
