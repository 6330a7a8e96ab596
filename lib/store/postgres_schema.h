#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "lib/store/postgres_connection.h"

namespace isotrope::postgres {

// The first keys of advisory locks that have two. Those with one key are Acquire()'s.
inline constexpr int32_t kSchemaLock = 0x69736f00;
inline constexpr int32_t kTrimLock = kSchemaLock + 1;

// Creates the tables if they are missing, in the caller's transaction, and returns the secret.
// FailedPrecondition: they are of a newer format.
absl::StatusOr<std::string> PrepareSchema(Connection& db);

// Random, and above 0.
int64_t NewStamp();

}  // namespace isotrope::postgres
