// Dropping a collection so that none of its bytes stay in the files.
#pragma once

#include "absl/status/status.h"
#include "lib/store/sqlite.h"
#include "lib/store/store.h"

namespace isotrope {

// Deletes its rows and gives their pages back, within the caller's transaction.
absl::Status DeleteCollection(sqlite::Connection& writer, CollectionId collection);

// Erases what is left of the collections deleted since this last succeeded, outside a transaction.
// If there are any, it reads the whole file. Unavailable: a reader is still at an earlier moment.
absl::Status EraseDeletedCollections(sqlite::Connection& writer);

}  // namespace isotrope
