#pragma once

#include <cstddef>

#include "hwy/aligned_allocator.h"
#include "lib/base/matrix.h"

namespace isotrope::simd {

// A symmetric matrix of which half is kept, for multiplying a few vectors.
//
// One vector's product takes as long as reading the matrix, so this halves it. As with
// PackedMatrix, a vector's result does not depend on the others in its batch.
class SymmetricMatrix {
 public:
  explicit SymmetricMatrix(const Matrix& matrix);

  // Replaces each row x by matrix * x.
  void Multiply(Matrix& rows) const;

 private:
  // L in matrix = L + L^T: [row / 4][column / 16][row % 4][column % 16], up to the diagonal.
  hwy::AlignedVector<float> strips_;
};

}  // namespace isotrope::simd
