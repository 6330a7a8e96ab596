#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/shard/rows.h"
#include "lib/shard/version_index.h"

namespace isotrope {

inline constexpr std::string_view kAutoMethod = "auto";

// Below this many rows exact search takes about as long as the round trip that carries it.
inline constexpr size_t kFewestRowsToScan = 4096;
// And below this many, a scan takes about as long as a walk.
inline constexpr size_t kFewestRowsForGraph = 1 << 15;

// What a user asks of an index.
struct IndexGoal {
  std::string method{kAutoMethod};  // kAutoMethod, or as in Plan.
  double recall = 0.98;
  bool is_busy = false;  // Then kAutoMethod tries a graph too.

  // InvalidArgument: says what is accepted.
  absl::Status Validate(size_t dimension) const;
};

struct PlannedIndex {
  VersionIndex index;
  double recall =
      1;  // As measured. Below the goal only if no effort of the index asked for reached it.
  double rescored = 0;  // For each trial query.
};

// Builds an index over `rows`, which stand at `revision`, and finds the least effort at which it
// meets the goal's recall against exact search.
absl::StatusOr<PlannedIndex> PlanIndex(std::shared_ptr<const Transform> transform,
                                       const IndexGoal& goal, const Rows& rows, uint64_t revision,
                                       Task& task);

}  // namespace isotrope
