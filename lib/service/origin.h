// What a version's drift is measured from. It is a copy, so it outlasts the records themselves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/store/v1/drift.pb.h"
#include "lib/base/matrix.h"
#include "lib/base/task.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// Samples the records that a transform is fitted on. AddFingerprints() completes it.
absl::StatusOr<stored::Origin> SampleOrigin(const Snapshot& fitted_on, uint64_t seed, Task& task);

// Makes the records written up to `through` those that are not new.
absl::Status AddFingerprints(const Snapshot& snapshot, Revision through, stored::Origin& origin,
                             Task& task);

// Both steps, for the records as they are.
absl::StatusOr<stored::Origin> OriginOf(const Snapshot& snapshot, Task& task);

// The sample's vectors as written, to within 2e-5 of their length in each coordinate.
Matrix SampledVectors(const stored::Origin& origin, size_t dimension);

// The records that the origin did not have with the same id and vector.
absl::StatusOr<std::vector<RecordView>> RecordsSince(const Snapshot& snapshot,
                                                     const stored::Origin& origin, Task& task);

}  // namespace isotrope
