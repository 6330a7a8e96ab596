// Where to look next for the highest value of a costly function.
#pragma once

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "lib/base/matrix.h"

namespace isotrope::kernel {

struct Trial {
  size_t row;
  double value;
};

// The untried row of `places` with the highest expected improvement on the best trial, by a
// Gaussian process through the trials. There is at least one trial, and one untried row.
absl::StatusOr<size_t> MostPromising(const Matrix& places, std::span<const Trial> trials);

}  // namespace isotrope::kernel
