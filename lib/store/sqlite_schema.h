#pragma once

#include "absl/status/status.h"
#include "lib/store/sqlite.h"

namespace isotrope {

// Sets up a connection for writing, and creates the tables of a new file.
// FailedPrecondition: the file is not Isotrope's, or is of a newer format. It is left untouched.
absl::Status PrepareSchema(sqlite::Connection& connection);

}  // namespace isotrope
