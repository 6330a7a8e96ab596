// Whether records have changed. They are compared as written, at unit length: a transform makes the
// rows that it was fitted on look different from any others, so testing after it would always
// alarm.
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/statusor.h"
#include "isotrope/v1/drift_service.pb.h"
#include "lib/base/task.h"
#include "lib/kernel/discrepancy.h"
#include "lib/service/snapshot.h"

namespace isotrope {

inline constexpr size_t kFewestRowsForDrift = 50;  // On each side.
inline constexpr size_t kDriftFeatures = 512;
inline constexpr size_t kUsualExamples = 10;
inline constexpr size_t kMostExamples = 1000;
inline constexpr size_t kExampleBytes = 200;  // Of its text.

struct DriftOptions {
  v1::DriftTest test;  // From WithDefaults().
  size_t examples = kUsualExamples;
};

// What `asked` gives, or else the collection's policy, or else the default. The width may stay
// open.
v1::DriftTest WithDefaults(const Catalogue& catalogue, const v1::DriftTest& asked = {});

// The version's origin against the records written since. Where no version has an origin, the
// earlier records against the latest. FailedPrecondition: a side has too few records or groups.
// InvalidArgument: no new record has the group field.
absl::StatusOr<v1::Drift> DriftSinceFit(const Snapshot& snapshot, const Version& version,
                                        const DriftOptions& options, Task& task);

// All of `snapshot` against all of `other`, which has the same dimension. Fails likewise.
absl::StatusOr<v1::Drift> DriftBetween(const Snapshot& snapshot, const Version& version,
                                       const Snapshot& other, const DriftOptions& options,
                                       Task& task);

// The figures and the verdict.
v1::Drift JudgeDrift(const kernel::Discrepancy& found, const v1::DriftTest& test);

}  // namespace isotrope
