#pragma once

#include <cstddef>

#include "hwy/aligned_allocator.h"
#include "lib/base/matrix.h"

namespace isotrope::simd {

// A matrix laid out once for multiplying many vectors.
//
// BLAS rounds a row differently depending on where it falls in a batch. Here each output is one
// chain of multiply-adds, so equal records get equal scores, and a query gets the same answer
// alone, in a batch and after a restart. It also saves BLAS's packing on every call.
class PackedMatrix {
 public:
  PackedMatrix() = default;
  explicit PackedMatrix(const Matrix& matrix);

  // out[i] = matrix * in[i]. `in` is count x inputs() and `out` count x outputs(); no overlap.
  void Multiply(const float* in, size_t count, float* out) const;

  size_t inputs() const { return inputs_; }
  size_t outputs() const { return outputs_; }

 private:
  size_t inputs_ = 0;
  size_t outputs_ = 0;
  hwy::AlignedVector<float> panels_;  // [output / 16][input][output % 16]
};

}  // namespace isotrope::simd
