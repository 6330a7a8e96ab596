#pragma once

#include "client/cli/files/record_reader.h"

namespace isotrope::cli {

// Reads the TEXMEX format as bare vectors: each is its dimension as an int32, and then float32s.
absl::StatusOr<std::unique_ptr<RecordReader>> OpenFvecs(const std::string& path);

}  // namespace isotrope::cli
