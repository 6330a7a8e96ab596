#include "client/cli/output/table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cli/output/text.h"

namespace isotrope::cli {

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

Table& Table::Add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
  return *this;
}

std::string Table::ToString() const {
  std::vector<std::string> headings;
  std::vector<size_t> widths;
  for (const Column& column : columns_) {
    size_t width = 0;
    for (const auto& row : rows_) width = std::max(width, Width(row[widths.size()]));
    widths.push_back(width == 0 ? 0 : std::max(width, Width(column.heading)));
    headings.push_back(column.heading);
  }

  std::string text;
  const auto append = [&](const std::vector<std::string>& cells) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string padding(widths[i] - Width(cells[i]), ' ');
      const bool right = columns_[i].align == Align::kRight;
      absl::StrAppend(&line, right ? padding : "", cells[i], right ? "" : padding, "  ");
    }
    absl::StripTrailingAsciiWhitespace(&line);
    if (!line.empty()) absl::StrAppend(&text, line, "\n");
  };
  append(headings);
  for (const auto& row : rows_) append(row);
  return text;
}

}  // namespace isotrope::cli
