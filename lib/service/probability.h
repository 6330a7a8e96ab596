#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "lib/service/collection.h"

namespace isotrope {

// Fits a curve to the first hits of an evaluation set's queries. `like` gives the set, the baseline
// and k, of which the set and k may be left out.
absl::StatusOr<v1::ProbabilityCurve> FitCurveOnSet(const Snapshot& snapshot, const Version& version,
                                                   const v1::ProbabilityCurve& like,
                                                   std::optional<double> width, Task& task);

// Searches that ask for a probability need a curve under whichever version answers them. So where
// `from` has one and the loaded version `to` has none, this fits and stores one in the same way.
// FailedPrecondition: that cannot be done.
absl::Status CarryProbability(Collection& collection, VersionNumber from, VersionNumber to,
                              Task& task);

}  // namespace isotrope
