#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "lib/store/shared_store.h"

namespace isotrope {

// Connects by a libpq URI, and creates the tables if they are missing. No error repeats the URI,
// which may hold a password. FailedPrecondition: they are of a newer format.
absl::StatusOr<std::unique_ptr<SharedStore>> OpenPostgresStore(const std::string& uri);

// Makes the database hold the store that `isotrope backup` copied to `file`, with its ids and
// revisions: all of it or, after a failure or a crash, none.
// FailedPrecondition: it holds data already. Otherwise as VerifyBackup().
absl::Status RestoreBackupInto(const std::filesystem::path& file, const std::string& uri);

}  // namespace isotrope
