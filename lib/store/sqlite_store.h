#pragma once

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"
#include "lib/store/store.h"

namespace isotrope {

// The embedded store: one SQLite file in `directory`, which is created if it is missing.
// FailedPrecondition: another process has it open, or a newer Isotrope wrote it.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& directory);

}  // namespace isotrope
