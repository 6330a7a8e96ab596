#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "lib/base/matrix.h"
#include "lib/base/task.h"

namespace isotrope {

// The centres of `partitions` groups of the unit rows of `sample`, in the rotated space that a
// ScanIndex works in. One partition's centre is the mean. More need at least as many rows.
absl::StatusOr<Matrix> FindCentres(const Matrix& sample, size_t partitions, Task& task);

}  // namespace isotrope
