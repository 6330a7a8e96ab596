#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "lib/base/matrix.h"
#include "lib/simd/packed_matrix.h"
#include "lib/simd/vector.h"

namespace isotrope::kernel {

// InvalidArgument: it cannot be a Gaussian kernel's width.
absl::Status CheckWidth(double width);

// Random Fourier features (Rahimi and Recht, 2007). With w drawn from N(0, I / width^2), the mean
// of cos(w . (a - b)) is the Gaussian kernel, and that is the dot product of (cos w . a, sin w . a)
// with the same of b. Each point's features have length 1.
//
// Sums of them are stored, so the draw is the same in every release. Immutable.
class FourierFeatures {
 public:
  // `width` has passed CheckWidth(), and `count` is even.
  FourierFeatures(size_t dimension, double width, size_t count, uint64_t seed);

  // A row of count() features for each row.
  Matrix Map(const Matrix& rows) const;
  // The same for vectors scaled to unit length.
  Matrix MapUnit(std::span<const VectorRef> vectors) const;

  size_t count() const { return 2 * frequencies_.outputs(); }
  // The multiply-adds that one row takes, roughly.
  size_t cost() const { return frequencies_.outputs() * (frequencies_.inputs() + 128); }

 private:
  simd::PackedMatrix frequencies_;
};

// The vectors scaled to unit length, side by side.
Matrix UnitRows(std::span<const VectorRef> vectors, size_t dimension);

}  // namespace isotrope::kernel
