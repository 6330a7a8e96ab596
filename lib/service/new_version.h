#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "isotrope/v1/job_service.pb.h"
#include "isotrope/v1/version_service.pb.h"
#include "lib/base/task.h"
#include "lib/eval/testbed.h"
#include "lib/service/collection.h"
#include "lib/transform/fitter.h"

namespace isotrope {

// A transform on its way to becoming a version.
struct Draft {
  std::shared_ptr<const Transform> transform;
  v1::Version about;  // The spec, the index options and what the fit reported.
  // A sample of the rows that it was fitted on, if it was. Its revision is their collection's.
  stored::Origin origin;
};

// Which records to fit on.
struct FitRows {
  const Snapshot& source;
  size_t sample = 0;  // Zero: all.
  uint64_t seed = 0;
};

absl::StatusOr<Fitter> FitterOn(const FitRows& rows, Scaling scaling, Task& task);

// A spec that needs labels learns from the choosing half of `labelled`, which is otherwise unused.
// `fitter`, if given, is FitterOn(rows). FailedPrecondition: too few distinct rows for the spec.
absl::StatusOr<Draft> FitDraft(const FitRows& rows, const Spec& spec, const eval::Testbed& labelled,
                               Task& task, Fitter* fitter = nullptr);

// Indexes and measures the draft, and commits it as the next version together with the job's
// success and whatever `also` adds. `started` is when the job began. A job without an id is not
// recorded. No label moves.
absl::Status AddVersion(Collection& collection, Draft draft, const v1::Job& job, absl::Time started,
                        Task& task, std::optional<Collection::Decision> also = {});

// ResourceExhausted: the collection has as many versions as it may.
absl::Status CheckRoomForVersion(const Snapshot& snapshot);

}  // namespace isotrope
