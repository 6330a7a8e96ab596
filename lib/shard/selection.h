#pragma once

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/filter/predicate.h"
#include "lib/shard/rows.h"

namespace isotrope {

// The live rows that match.
absl::StatusOr<RowSet> Select(const Rows& rows, const Predicate& predicate, Task& task);

}  // namespace isotrope
