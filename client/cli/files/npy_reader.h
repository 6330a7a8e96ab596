#pragma once

#include "client/cli/files/record_reader.h"

namespace isotrope::cli {

// Reads the rows of a NumPy matrix as bare vectors: float16, 32 or 64, in either byte order, and in
// C or Fortran order.
absl::StatusOr<std::unique_ptr<RecordReader>> OpenNpy(const std::string& path);

}  // namespace isotrope::cli
