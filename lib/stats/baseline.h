#pragma once

#include <cstdint>
#include <span>

#include "lib/linalg/moments.h"

namespace isotrope {

// The mean and spread of the cosine between unrelated vectors: z = (cosine - mean) / stddev.
//
// Each factory is exact over all its pairs and samples nothing. The moments are those of unit
// rows; a zero row has a cosine of 0 with everything.
struct Baseline {
  // Every pair of distinct rows.
  static Baseline Within(const Moments& rows);
  // Every row of `a` against every row of `b`.
  static Baseline Between(const Moments& a, const Moments& b);
  // One vector against every row. If it is itself one of the rows, that row is left out.
  static Baseline OfQuery(std::span<const float> query, const Moments& rows, bool is_a_row);

  // There is no z without a spread to divide by.
  bool has_z() const { return stddev > 0; }
  double ZOf(double cosine) const { return (cosine - mean) / stddev; }
  double CosineAt(double z) const { return mean + z * stddev; }
  // What an identical vector scores.
  double max_z() const { return ZOf(1); }

  uint64_t pairs = 0;
  double mean = 0;
  double stddev = 0;  // The population form. Exactly zero where rounding error could explain it.
};

}  // namespace isotrope
