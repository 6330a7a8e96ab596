#include "client/cli/files/table_layout.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "client/cli/files/cell_splitter.h"
#include "client/cli/files/numbers.h"
#include "lib/base/errors.h"

namespace isotrope::cli {
namespace {

using SampledRows = std::span<const SampledRow>;

constexpr size_t kMostTitleRows = 16;

bool NamesAPart(const SampledRow& row, const FieldNames& fields) {
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    return !IsNumber(cell) && RoleOf(cell, fields) != Role::kPayloadMember;
  });
}

// A row whose vector is damaged or missing must be refused, and not dropped as a header or a title.
bool HasBadVector(const SampledRow& row, const TableSample& sample) {
  const auto is_value = [](const std::string& cell) {
    const std::string word = absl::AsciiStrToLower(cell);
    return cell.starts_with('[') || IsFraction(cell) || word == "na" || word == "n/a" ||
           word == "none" || word == "null";
  };
  return row.cells.size() == sample.width && std::ranges::any_of(row.cells, is_value);
}

// pandas names a matrix's columns 0, 1, 2, ..., which only the rows below can tell from a vector.
absl::StatusOr<bool> IsCountingHeader(SampledRows rows) {
  const std::vector<std::string>& cells = rows.front().cells;
  std::vector<size_t> numbers;
  for (const std::string& cell : cells) {
    if (IsNumber(cell) && !absl::SimpleAtoi(cell, &numbers.emplace_back())) return false;
  }
  const auto skips = [](size_t a, size_t b) { return b != a + 1; };
  if (numbers.size() < 2 || numbers.front() > 1 ||
      std::ranges::adjacent_find(numbers, skips) != numbers.end()) {
    return false;
  }
  if (numbers.size() >= 8 || cells.front().empty()) return true;
  if (std::ranges::none_of(rows, &SampledRow::HasFraction)) return false;
  if (numbers.size() >= 4 || NamesAPart(rows.front(), {})) return true;
  return Invalid("the first row could be a header or a vector; name the columns d0, d1, ...");
}

// The header's place among the rows, if there is one. What comes before it is a title.
absl::StatusOr<std::optional<size_t>> FindHeader(const TableSample& sample,
                                                 const ReadOptions& options) {
  const SampledRows rows = sample.rows;
  const bool has_vectors = options.vectors != Vectors::kElsewhere;
  std::optional<size_t> as_wide;
  for (size_t i = 0; i < std::min(rows.size(), kMostTitleRows); ++i) {
    if (has_vectors && rows[i].has_vector) {
      ABSL_ASSIGN_OR_RETURN(const bool counts, IsCountingHeader(rows.subspan(i)));
      return counts ? i : as_wide;
    }
    const size_t width = rows[i].cells.size();
    // A title in prose has words such as "vector" too.
    const bool may_be_header = sample.separator == ' ' ? width == sample.width
                                                       : width >= std::min<size_t>(sample.width, 2);
    if (may_be_header && NamesAPart(rows[i], options.fields)) return i;
    if (has_vectors && HasBadVector(rows[i], sample)) break;
    if (width >= sample.width && (sample.separator != ' ' || may_be_header) &&
        (!as_wide || (has_vectors && sample.with_vector > 0))) {
      as_wide = i;
    }
    if (sample.width == 1 && !has_vectors) return std::nullopt;
  }
  return as_wide;
}

// word2vec's first line is "ROWS DIMENSION", and a word comes before each vector.
std::optional<uint64_t> StatedRows(SampledRows rows, size_t width) {
  const std::vector<std::string>& cells = rows.front().cells;
  uint64_t count = 0;
  size_t dimension = 0;
  if (cells.size() == 2 && width > 2 && absl::SimpleAtoi(cells[0], &count) &&
      absl::SimpleAtoi(cells[1], &dimension) && dimension + 1 == width) {
    return count;
  }
  return std::nullopt;
}

// Whole numbers at either end of rows of fractions are as likely ids or classes as coordinates.
absl::Status CheckEndIsCoordinate(SampledRows rows, size_t column, size_t first, size_t last) {
  const std::vector<std::string_view> cells = ColumnOf(rows, column);
  const size_t neighbour = column == first ? first + 1 : last - 1;
  if (cells.size() < 2 || !std::ranges::all_of(cells, IsInteger) ||
      std::ranges::all_of(cells, [](std::string_view cell) { return cell == "0"; }) ||
      2 * std::ranges::count_if(ColumnOf(rows, neighbour), IsInteger) >= std::ssize(cells)) {
    return absl::OkStatus();
  }
  return Invalid("there is no header, and the whole numbers in column ", column + 1,
                 " may not be part of the vector; add a header, or give --id-field ", column + 1,
                 " or --vector-field ", first + 1, ":", last + 1);
}

// Without a header, words in the first column are the id, and the numbers are the vector.
absl::Status ChooseFieldsByCells(TableLayout& layout) {
  FieldNames& fields = layout.fields;
  std::vector<size_t> numbers;
  std::vector<size_t> lists;
  std::optional<size_t> label;
  bool leading = true;
  for (size_t i = 0; i < layout.names.size(); ++i) {
    const std::vector<std::string_view> cells = ColumnOf(layout.first_rows, i);
    if (cells.empty()) continue;
    const bool first = std::exchange(leading, false);

    if (RoleOf(layout.names[i], fields) != Role::kPayloadMember) continue;
    if (2 * std::ranges::count_if(cells, IsNumberList) >= std::ssize(cells)) {
      lists.push_back(i);
    } else if (2 * std::ranges::count_if(cells, IsNumber) > std::ssize(cells) &&
               !(first && layout.stated_rows)) {
      numbers.push_back(i);
    } else if (first) {
      label = i;
    }
  }
  if (!lists.empty() && !numbers.empty() && numbers.front() == 0) label = 0;
  if (label && !fields.id) fields.id = layout.names[*label];
  if (label && fields.id->empty() && !fields.text) fields.text = layout.names[*label];
  if (fields.vector) return absl::OkStatus();

  if (lists.size() == 1) {
    fields.vector = layout.names[lists.front()];
    return absl::OkStatus();
  }
  if (!lists.empty() || numbers.size() < 2 || numbers.back() - numbers.front() >= numbers.size()) {
    return Invalid("there is no header, and no one list or run of numbers to be the vector; add a ",
                   "header, or give --vector-field with column numbers, as N or FIRST:LAST");
  }
  fields.vector = absl::StrCat(numbers.front() + 1, ":", numbers.back() + 1);
  if (layout.stated_rows) return absl::OkStatus();
  for (const size_t end : {numbers.front(), numbers.back()}) {
    ABSL_RETURN_IF_ERROR(
        CheckEndIsCoordinate(layout.first_rows, end, numbers.front(), numbers.back()));
  }
  return absl::OkStatus();
}

// One id on each line of a side file, or one query.
TableLayout ListLayout(char separator, const ReadOptions& options) {
  TableLayout layout{.separator = separator, .fields = options.fields};
  const bool ids = options.vectors == Vectors::kElsewhere && options.fields.id != "";
  layout.names = {ids ? "id" : "text"};
  return layout;
}

}  // namespace

absl::StatusOr<TableLayout> FindTableLayout(std::string_view text, std::string_view format,
                                            const ReadOptions& options) {
  const bool is_side_file = options.vectors == Vectors::kElsewhere;
  TableSample sample = SampleTable(text, absl::StripSuffix(kSeparators, is_side_file ? " " : ""));
  if (sample.rows.empty()) return Invalid("the file has no rows");
  // Among queries in words, a few may look like vectors.
  const size_t fewest = options.vectors == Vectors::kOptional ? (sample.rows.size() + 1) / 2 : 1;
  const bool has_vectors = !is_side_file && sample.with_vector >= fewest;
  if (options.vectors != Vectors::kRequired && !has_vectors && format != "csv") {
    // Labels and queries have commas and quotes of their own, as in TensorBoard's metadata.
    const bool named = sample.separator != ' ' && NamesAPart(sample.rows.front(), options.fields);
    if (!named) sample = SampleTable(text, "\t");
    if (!named && sample.width == 1) return ListLayout(CellSplitter::kWholeLines, options);
  }

  TableLayout layout{.separator = sample.separator, .fields = options.fields};
  SampledRows rows = sample.rows;
  ABSL_ASSIGN_OR_RETURN(const std::optional<size_t> header, FindHeader(sample, options));
  if (header) {
    layout.names = rows[*header].cells;
    if (layout.names.front().empty()) layout.names.front() = "Unnamed: 0";
    for (size_t i = 0; i < layout.names.size(); ++i) {
      if (layout.names[i].empty()) layout.names[i] = absl::StrCat("column ", i + 1, " (unnamed)");
    }
    rows = rows.subspan(*header + 1);
  } else if (has_vectors) {
    while (!rows.front().has_vector && !HasBadVector(rows.front(), sample)) rows = rows.subspan(1);
    layout.stated_rows = StatedRows(rows, sample.width);
    if (layout.stated_rows) rows = rows.subspan(1);
    for (size_t i = 1; i <= sample.width; ++i) layout.names.push_back(absl::StrCat(i));
  } else if (is_side_file && sample.width == 1) {
    return ListLayout(sample.separator, options);
  } else {
    return Invalid("found neither a header nor a row with a vector");
  }
  if (rows.empty()) return Invalid("the file has no rows under its header, and no vector in it");
  layout.data_offset = rows.front().offset;
  layout.first_rows.assign(rows.begin(), rows.end());
  if (!header) {
    ABSL_RETURN_IF_ERROR(ChooseFieldsByCells(layout));
  }
  return layout;
}

}  // namespace isotrope::cli
