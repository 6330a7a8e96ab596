// Tables of text, as evaluation tools and spreadsheets save them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace isotrope::cli {

struct Line {
  // An InvalidArgument about this line.
  absl::Status Error(std::string_view path, std::string_view cause) const;

  size_t number;
  std::vector<std::string> cells;  // Unquoted and trimmed, without empty ones at the end.
};

// The lines of a UTF-8 file that hold anything, each as one cell.
absl::StatusOr<std::vector<Line>> ReadLines(const std::string& path);

// The same, split at tabs, semicolons, commas, bars or spaces: the first of those that gives most
// lines at least `columns` cells.
absl::StatusOr<std::vector<Line>> ReadDelimited(const std::string& path, size_t columns);

}  // namespace isotrope::cli
