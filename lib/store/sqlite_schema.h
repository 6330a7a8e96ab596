#pragma once

#include "absl/status/status.h"
#include "lib/store/sqlite.h"

namespace isotrope {

inline constexpr char kSqliteFile[] = "isotrope.sqlite";

// Sets up a connection for writing, and brings a new or an older file to the current format.
// FailedPrecondition: the file is not Isotrope's, or is of a newer format. It is left untouched.
absl::Status PrepareSchema(sqlite::Connection& connection);

}  // namespace isotrope
