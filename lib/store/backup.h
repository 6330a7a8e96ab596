#pragma once

#include <filesystem>

#include "absl/status/status.h"

namespace isotrope {

// Makes `data_directory` hold the store that `isotrope backup` copied to `file`: all of it or,
// after a failure or a crash, none. The directory is created if it is missing.
// FailedPrecondition: it holds a store already, or is in use. Otherwise as VerifyBackup().
absl::Status RestoreBackup(const std::filesystem::path& file,
                           const std::filesystem::path& data_directory);

}  // namespace isotrope
