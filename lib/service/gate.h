// What stands between a version and the label `live`.
#pragma once

#include "absl/status/status.h"
#include "isotrope/v1/version_service.pb.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// Compares `candidate` with `live` on every evaluation set, and gives `move` the evidence and the
// verdict. Loaded versions are judged as they would serve, index included.
absl::Status GatherEvidence(const Snapshot& snapshot, const Version& candidate, v1::LabelMove& move,
                            Task& task);

// FailedPrecondition, with the figures: the verdict is a fail, or no pass where one is required.
absl::Status CheckVerdict(const v1::LabelMove& move, bool require_pass);

}  // namespace isotrope
