// What a collection's policy does by itself: fit again, and promote what passes the gate.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "isotrope/v1/drift_service.pb.h"
#include "lib/service/collection.h"
#include "lib/transform/spec.h"

namespace isotrope {

// What `policy` would fit now. InvalidArgument or FailedPrecondition: why it could not.
absl::StatusOr<Spec> SpecToRefit(const Snapshot& snapshot, const v1::DriftPolicy& policy);

// Why the snapshot's policy wants a refit now, as a sentence. Empty if it does not.
std::string ReasonToRefit(const Snapshot& snapshot, const std::optional<v1::Drift>& drift,
                          Task& task);

// Fits on the snapshot, promotes on a pass, and records how that went. It fails only if the record
// cannot be made.
absl::Status RefitByPolicy(Collection& collection, const Snapshot& snapshot, std::string reason,
                           Task& task);

}  // namespace isotrope
