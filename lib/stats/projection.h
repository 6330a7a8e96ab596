#pragma once

#include <array>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/matrix.h"
#include "lib/base/task.h"

namespace isotrope {

// Rows along the two orthogonal axes that hold most of their squared length.
struct Projection {
  // With `centred`, the rows' mean is subtracted first, and the axes are the principal ones.
  static absl::StatusOr<Projection> Of(Matrix rows, bool centred, Task& task);

  std::array<std::vector<float>, 2> coordinates;  // For each axis, one for each row.
  std::array<double, 2> shares{};                 // Of the squared length.
};

}  // namespace isotrope
