#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "isotrope/v1/version_service.pb.h"
#include "lib/service/collection.h"

namespace isotrope {

// Where a label should go.
struct Destination {
  // A number or a label. Absent: back to where it was before, which is never gated.
  std::optional<std::string_view> version;
  bool force = false;
  bool require_pass = false;
};

// Moves `move.label()` and fills in the rest of `move`. The version is loaded first, and gets its
// own z for the default threshold. A move of `live` must get through the gate.
absl::StatusOr<Revision> MoveLabel(Collection& collection, const Destination& to,
                                   v1::LabelMove& move, Task& task);

// Gives the move its time, adds it to the history, and ends any experiment on its label.
void RecordMove(const Catalogue& catalogue, v1::LabelMove& move, Batch& batch);

}  // namespace isotrope
