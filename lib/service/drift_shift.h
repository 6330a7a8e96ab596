#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "isotrope/v1/drift_service.pb.h"
#include "lib/base/task.h"
#include "lib/transform/transform.h"

namespace isotrope {

// How the mean, the covariance and the baseline differ after `transform`. Each side has at least
// two vectors.
absl::StatusOr<v1::DriftShift> ShiftUnder(const Transform& transform,
                                          std::span<const VectorRef> reference,
                                          std::span<const VectorRef> changed, Task& task);

}  // namespace isotrope
