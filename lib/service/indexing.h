// Building a version's indexes aside, while searches and writes go on, and then committing them.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "isotrope/v1/version_service.pb.h"
#include "lib/base/task.h"
#include "lib/service/collection.h"

namespace isotrope {

// InvalidArgument: says what is accepted.
absl::StatusOr<v1::IndexOptions> ResolveIndexOptions(v1::IndexOptions options, size_t dimension);

// Plans and builds an index for each shard, and describes the plan in `about`. The caller holds the
// collection's layout, and sets the version's number. FailedPrecondition: that index cannot be
// trained on these rows, or cannot reach its target.
absl::StatusOr<StagedIndexes> PlanVersion(const Snapshot& snapshot,
                                          std::shared_ptr<const Transform> transform,
                                          v1::Version& about, Task& task, bool is_busy = false);

// Whether it has served enough queries, and has enough rows, for its next plan to try a graph.
bool DeservesGraph(const Snapshot& snapshot, const Version& version);
// Whether the records have changed so much that the plan's measurements no longer hold.
bool NeedsNewPlan(const Snapshot& snapshot, const Version& version);
// Does nothing unless the version needs a new plan, or may `try_graph` and has not yet.
absl::Status Replan(Collection& collection, VersionNumber number, bool try_graph, Task& task);

// Whether real queries show that its walks end too soon, and the remedy, which builds nothing.
bool NeedsMoreSlack(const Version& version);
absl::Status AddSlack(Collection& collection, const Version& version);

// Returns once every shard can serve the version, or it is no longer loaded.
absl::Status AwaitIndexes(const Collection& collection, VersionNumber number, Task& task);

// Returns a snapshot in which the version is loaded. NotFound: there is no such version.
absl::StatusOr<SnapshotPtr> LoadVersion(Collection& collection, VersionNumber number, Task& task);

}  // namespace isotrope
