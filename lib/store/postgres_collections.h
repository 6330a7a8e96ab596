// The table of collections, within the caller's transaction.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/store/postgres_connection.h"
#include "lib/store/store.h"

namespace isotrope::postgres {

// Each with its newest revision.
absl::StatusOr<std::vector<std::pair<CollectionInfo, Revision>>> SelectCollections(Connection& db);

// Assigns `info.id`.
absl::Status InsertCollection(Connection& db, CollectionInfo& info,
                              std::span<const EntryChange> entries);

absl::Status DeleteCollection(Connection& db, CollectionId collection);

// Takes it from `expected` to the next revision. Its row stays locked to the transaction's end, so
// revisions become visible in their order.
absl::Status AdvanceCollection(Connection& db, CollectionId collection, Revision expected);

// Keeps out a drop, but no commit, and returns the newest revision. NotFound: it was dropped.
absl::StatusOr<Revision> PinCollection(Connection& db, CollectionId collection);

}  // namespace isotrope::postgres
