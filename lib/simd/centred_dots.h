#pragma once

#include <cstddef>
#include <span>

#include "lib/simd/vector.h"

namespace isotrope::simd {

// The exact-scoring kernel: out[q * rows.size() + r] = directions[q] . (x[r] - mean), where x[r] is
// rows[r] times its inverse_length. `directions` is count x mean.size().
//
// The mean is subtracted before the product. Subtracting direction . mean afterwards would cancel
// most of the digits in a narrow cone. The rows may lie anywhere in memory.
void CentredDots(std::span<const VectorRef> rows, std::span<const float> mean,
                 const float* directions, size_t count, float* out);

}  // namespace isotrope::simd
