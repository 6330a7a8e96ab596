#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// The cosines of random pairs of a query and a right answer, as GetRelevantPairsResponse describes
// them. Unlike MatchedSet it reads only a sample of the records, so it is quick at any size.
// FailedPrecondition: no pair was found.
absl::StatusOr<std::vector<float>> RelevantCosines(const Snapshot& snapshot, const Version& version,
                                                   const v1::EvaluationSet& set, Task& task);

}  // namespace isotrope
