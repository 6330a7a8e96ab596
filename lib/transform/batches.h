// Passes over many vectors, in slices on the pool.
#pragma once

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "lib/base/matrix.h"
#include "lib/base/task.h"
#include "lib/linalg/moments.h"
#include "lib/transform/transform.h"

namespace isotrope {

// The vectors as written, side by side.
Matrix CopyRows(std::span<const VectorRef> vectors, size_t dimension);

// The moments of the vectors as written.
absl::StatusOr<Moments> MomentsOf(std::span<const VectorRef> vectors, size_t dimension,
                                  Scaling scaling, Task& task);

// The moments of the transformed unit vectors.
absl::StatusOr<Moments> MomentsUnder(const Transform& transform, std::span<const VectorRef> vectors,
                                     Task& task, Side side = Side::kRecord);

// The transformed unit vectors.
absl::StatusOr<Matrix> MapAll(const Transform& transform, std::span<const VectorRef> vectors,
                              Task& task, Side side = Side::kRecord);

}  // namespace isotrope
