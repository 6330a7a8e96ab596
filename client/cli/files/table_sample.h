// The first rows of a table of text, from which its layout is worked out.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isotrope::cli {

struct SampledRow {
  // Whether any cell is a number, or starts a list of them, that is not whole.
  bool HasFraction() const;

  size_t offset = 0;
  std::vector<std::string> cells;
  bool has_vector = false;  // It has a list of numbers, two fractions, or mostly numbers.
};

struct TableSample {
  char separator = '\t';
  std::vector<SampledRow> rows;  // Without blank ones.
  size_t with_vector = 0;
  size_t width = 0;       // The most common: among the rows with a vector, if there are any.
  size_t with_width = 0;  // How many rows have it.
};

// Splits the start of `text` at whichever of `separators` gives the most rows with a vector, and
// then the most rows of one width.
TableSample SampleTable(std::string_view text, std::string_view separators);

// The cells of one column that are not empty.
std::vector<std::string_view> ColumnOf(std::span<const SampledRow> rows, size_t column);

}  // namespace isotrope::cli
