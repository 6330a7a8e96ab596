#pragma once

#include "client/cli/files/record_reader.h"

namespace isotrope::cli {

// Reads JSON Lines. A line is a bare array of numbers, or an object whose id, vector and text are
// found by name. Its other fields are copied into the payload as written.
absl::StatusOr<std::unique_ptr<RecordReader>> OpenJsonl(const std::string& path);

}  // namespace isotrope::cli
