// A collection's revisions: adding, reading and trimming them, within the caller's transaction.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/store/postgres_connection.h"
#include "lib/store/postgres_rows.h"
#include "lib/store/shared_store.h"

namespace isotrope::postgres {

// The caller has set the collection's row to `revision`, and so holds its lock.
absl::Status AppendRevision(Connection& db, CollectionId collection, Revision revision,
                            const Batch& batch);

// As SharedStore::ReadShare(). Without `after_stamp`, any history will do.
absl::StatusOr<SharedStore::Stretch> ReadStretch(Connection& db, LogRange range,
                                                 std::optional<int64_t> after_stamp, Share share,
                                                 Store::Visitor visit);

absl::StatusOr<SharedStore::Heads> ReadHeadsOf(Connection& db, std::optional<CollectionId> only);

// Each log that can be trimmed through a revision older than `age`, up to the last of those.
absl::StatusOr<std::vector<LogRange>> FindOldRevisions(Connection& db, absl::Duration age);

// The caller has pinned the collection, at `through` or later.
// Unless `patient`, does nothing while another is trimming this log.
absl::Status TrimThrough(Connection& db, CollectionId collection, Revision through, bool patient);

}  // namespace isotrope::postgres
