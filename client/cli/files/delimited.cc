#include "client/cli/files/delimited.h"

#include <algorithm>
#include <iterator>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/files/cell_splitter.h"
#include "client/cli/files/record_reader.h"
#include "client/cli/files/text_input.h"
#include "client/cli/output/text.h"

namespace isotrope::cli {
namespace {

std::vector<std::string> SplitCells(const std::string& line, char separator) {
  CellSplitter splitter(separator);
  splitter.Split(line);
  std::vector<std::string> cells;
  for (const std::string_view cell : splitter.cells()) {
    cells.emplace_back(absl::StripAsciiWhitespace(cell));
  }
  return cells;
}

}  // namespace

absl::Status Line::Error(std::string_view path, std::string_view cause) const {
  return absl::InvalidArgumentError(absl::StrCat(path, ":", number, ": ", cause));
}

absl::StatusOr<std::vector<Line>> ReadLines(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(std::ifstream file, OpenFile(path));
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const std::string text =
      absl::StrReplaceAll(absl::StripPrefix(bytes, kByteOrderMark), {{"\r\n", "\n"}, {"\r", "\n"}});
  std::vector<Line> lines;
  for (size_t number = 0; const std::string_view one : absl::StrSplit(text, '\n')) {
    const Line line{++number, {std::string(absl::StripTrailingAsciiWhitespace(one))}};
    const std::string spaced = absl::StrReplaceAll(line.cells[0], {{"\t", " "}});
    if (Printable(spaced) != spaced) return line.Error(path, "not UTF-8 text; save it as UTF-8");
    if (!spaced.empty()) lines.push_back(line);
  }
  if (lines.empty())
    return absl::InvalidArgumentError(absl::StrCat(path, ": the file has no rows"));
  return lines;
}

absl::StatusOr<std::vector<Line>> ReadDelimited(const std::string& path, size_t columns) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Line> lines, ReadLines(path));
  const char separator = *std::find_if(kSeparators.begin(), kSeparators.end() - 1, [&](char tried) {
    const auto enough = [&](const Line& line) {
      return SplitCells(line.cells[0], tried).size() >= columns;
    };
    return 2 * std::ranges::count_if(lines, enough) >= std::ssize(lines);
  });
  for (Line& line : lines) line.cells = SplitCells(line.cells[0], separator);
  std::erase_if(lines, [](const Line& line) { return line.cells.empty(); });
  return lines;
}

}  // namespace isotrope::cli
