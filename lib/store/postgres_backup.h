#pragma once

#include <vector>

#include "absl/status/status.h"
#include "lib/store/backup_format.h"
#include "lib/store/postgres_connection.h"
#include "lib/store/store.h"

namespace isotrope::postgres {

// Adds every sound row to `out`, and the others to `damage`, within the caller's transaction.
absl::Status DumpRows(Connection& db, BackupWriter& out, std::vector<Damage>& damage);

}  // namespace isotrope::postgres
