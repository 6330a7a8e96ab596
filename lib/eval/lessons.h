#pragma once

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/eval/testbed.h"
#include "lib/transform/fitter.h"

namespace isotrope::eval {

// The queries' mean, and the differences between related vectors: each query and some of its
// answers, and the quarter of the pairs with the highest scores.
absl::StatusOr<Lessons> Learn(const Testbed& testbed, Scaling scaling, Task& task);

}  // namespace isotrope::eval
