#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "isotrope/v1/job_service.pb.h"
#include "isotrope/v1/version_service.pb.h"
#include "lib/base/task.h"
#include "lib/service/collection.h"
#include "lib/transform/spec.h"

namespace isotrope {

// A transform on its way to becoming a version.
struct Draft {
  std::shared_ptr<const Transform> transform;
  v1::Version about;  // The spec, the index options and what the fit reported.
};

// Fits on `sample` random records of `source`, or on all if that is 0.
// FailedPrecondition: too few distinct rows for the spec.
absl::StatusOr<Draft> FitDraft(const Snapshot& source, const Spec& spec, size_t sample,
                               uint64_t seed, Task& task);

// Indexes and measures the draft, and commits it as the next version together with the job's
// success. `started` is when the job began. No label moves.
absl::Status AddVersion(Collection& collection, Draft draft, const v1::Job& job, absl::Time started,
                        Task& task);

// ResourceExhausted: the collection has as many versions as it may.
absl::Status CheckRoomForVersion(const Snapshot& snapshot);

}  // namespace isotrope
