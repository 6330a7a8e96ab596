#include "client/cli/files/table_sample.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "client/cli/files/cell_splitter.h"
#include "client/cli/files/numbers.h"

namespace isotrope::cli {
namespace {

constexpr size_t kSampledRows = 100;

bool HoldsVector(const std::vector<std::string>& cells) {
  const auto filled = std::ssize(cells) - std::ranges::count(cells, "");
  if (2 * std::ranges::count_if(cells, IsNumber) > filled) return true;
  if (std::ranges::count_if(cells, IsFraction) >= 2) return true;
  // A lone cell such as 1,2,3 is a row that another separator splits.
  return std::ranges::any_of(cells, [&](const std::string& cell) {
    return IsNumberList(cell) && (cells.size() > 1 || cell.find_first_of("[{(") != cell.npos);
  });
}

TableSample SampleAt(std::string_view text, char separator) {
  TableSample sample{.separator = separator};
  CellSplitter splitter(separator);
  for (size_t at = 0; at < text.size() && sample.rows.size() < kSampledRows;) {
    const size_t offset = std::exchange(at, at + splitter.Split(text.substr(at)));
    if (splitter.cells().empty()) continue;
    SampledRow& row = sample.rows.emplace_back(offset);
    row.cells.assign(splitter.cells().begin(), splitter.cells().end());
    row.has_vector = HoldsVector(row.cells);
    sample.with_vector += row.has_vector ? 1 : 0;
  }
  std::map<size_t, size_t> counts;
  for (const SampledRow& row : sample.rows) {
    if (!row.has_vector && sample.with_vector > 0) continue;
    const size_t count = ++counts[row.cells.size()];
    if (std::pair(count, row.cells.size()) > std::pair(sample.with_width, sample.width)) {
      sample.width = row.cells.size();
      sample.with_width = count;
    }
  }
  return sample;
}

}  // namespace

bool SampledRow::HasFraction() const {
  return std::ranges::any_of(cells, [](const std::string& cell) {
    return IsFraction(cell) || (IsNumberList(cell) && absl::StrContains(cell, '.'));
  });
}

TableSample SampleTable(std::string_view text, std::string_view separators) {
  const auto merit = [](const TableSample& sample) {
    // A few rows of numbers can come of splitting prose in the wrong places.
    const bool has_vectors = 4 * sample.with_vector >= sample.rows.size();
    return std::pair(has_vectors ? sample.with_vector : 0,
                     sample.width > 1 ? sample.with_width : 0);
  };
  TableSample best = SampleAt(text, separators.front());
  for (const char separator : separators.substr(1)) {
    TableSample sample = SampleAt(text, separator);
    // Spaces split prose too, so they count only for vectors.
    if (separator == ' ' && merit(sample).first <= merit(best).first && best.width > 1) continue;
    if (separator == ' ' && merit(sample).first == 0) continue;
    if (merit(sample) > merit(best)) best = std::move(sample);
  }
  return best;
}

std::vector<std::string_view> ColumnOf(std::span<const SampledRow> rows, size_t column) {
  std::vector<std::string_view> cells;
  for (const SampledRow& row : rows) {
    if (column < row.cells.size() && !row.cells[column].empty()) cells.push_back(row.cells[column]);
  }
  return cells;
}

}  // namespace isotrope::cli
