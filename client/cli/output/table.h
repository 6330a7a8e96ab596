#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace isotrope::cli {

enum class Align : uint8_t { kLeft, kRight };

struct Column {
  std::string heading;
  Align align = Align::kLeft;
};

// Lines cells up in columns. Any text is safe in a cell, and a column of empty cells is left out.
class Table {
 public:
  // Two columns without headings, for names and their values.
  Table() : columns_(2) {}
  explicit Table(std::vector<Column> columns);

  // Takes one cell for each column.
  Table& Add(std::vector<std::string> cells);

  std::string ToString() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace isotrope::cli
