#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>

#include "absl/status/statusor.h"

namespace isotrope::cli {

// The matrix of floats that a .npy file holds. A 1-d array counts as one row.
struct NpyHeader {
  uint64_t rows = 0;
  size_t columns = 0;
  size_t value_bytes = 0;  // 2, 4 or 8.
  bool foreign_byte_order = false;
  bool fortran_order = false;
  uint64_t data_offset = 0;
};

// Reads the header at the start of `file`. InvalidArgument unless it describes such a matrix, and
// exactly that matrix fills the rest of the `file_size` bytes.
absl::StatusOr<NpyHeader> ReadNpyHeader(std::istream& file, uint64_t file_size);

}  // namespace isotrope::cli
