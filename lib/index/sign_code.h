// Estimates of a dot product from one bit for each dimension, after RaBitQ (Gao and Long, 2024).
//
// A rotated vector y is a centre c plus a residual r, and r is kept only as its signs b and the
// factor f = |r|^2 / |r|_1, which makes f b an unbiased stand-in for it. For a query q,
//
//   q . y  =  q . c  +  c . r  +  (q - c) . r  ~  q . c  +  c . r  +  f b . (q - c)
//
// with a standard error of f |q - c| sqrt(1 - 2 / pi). Writing q - c as (q - o) - (c - o), for one
// origin o in the middle of the data, lets one set of tables serve every centre.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/simd/sign_scan.h"

namespace isotrope {

struct SignCode {
  float factor;  // f
  float offset;  // c . r - f b . (c - o)
};

// Writes y.size() / 8 bytes of signs to `bits`.
SignCode EncodeResidual(std::span<const float> y, std::span<const float> centre,
                        std::span<const float> origin, uint8_t* bits);

// A rotated query, ready to be compared with codes.
class CodedQuery {
 public:
  CodedQuery(std::vector<float> rotated, std::span<const float> origin);

  // A probe whose values are the estimates plus `margin` standard errors, for the codes around a
  // centre with this dot product with the query and this squared length.
  simd::SignBlocks::Probe Probe(float centre_dot, float centre_squared, float margin) const;

  std::span<const float> vector() const { return vector_; }

 private:
  std::vector<float> vector_;
  float squared_length_;
  simd::SignTables tables_;
};

}  // namespace isotrope
