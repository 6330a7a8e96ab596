// Reading the whole of an SQLite store, within the caller's transaction.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "lib/store/backup_format.h"
#include "lib/store/sqlite.h"
#include "lib/store/store.h"

namespace isotrope {

// Adds every row. The caller finishes `out`.
absl::Status WriteBackup(sqlite::Connection& db, BackupWriter& out);

// Checks every row, and the file's own structure.
absl::Status CheckEverything(sqlite::Connection& db, std::vector<Damage>& damage);

}  // namespace isotrope
