#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace isotrope::simd {

// A fixed pseudo-random rotation that spreads a vector's length evenly over its coordinates, which
// is what makes sign bits informative. It is a butterfly network with random signs: a randomised
// Hadamard transform that works at any even size, in O(d log d) where a matrix would take O(d^2).
class Rotation {
 public:
  // Vectors are padded with zeros to the next multiple of 64.
  explicit Rotation(size_t dimension);

  size_t padded_dimension() const { return padded_; }

  // Writes the rotated `in` to `out`, which has padded_dimension() floats.
  void Apply(std::span<const float> in, float* out) const;

 private:
  size_t padded_;
  std::vector<float> signs_;  // padded_ / 2 for each stage.
};

}  // namespace isotrope::simd
