#include "client/cli/files/table_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "client/cli/files/cell_splitter.h"
#include "client/cli/files/field_reader.h"
#include "client/cli/files/numbers.h"
#include "client/cli/files/table_layout.h"
#include "client/cli/files/text_input.h"
#include "lib/base/errors.h"
#include "simdjson.h"

namespace isotrope::cli {
namespace {

class TableSource : public FieldSource {
 public:
  TableSource(TextInput input, TableLayout layout)
      : input_(std::move(input)),
        layout_(std::move(layout)),
        splitter_(layout_.separator),
        row_bytes_(layout_.data_offset),
        is_typed_(layout_.names.size()) {}

  absl::StatusOr<bool> Next() override {
    do {
      ABSL_RETURN_IF_ERROR(input_.Skip(std::exchange(row_bytes_, 0)));
      if (input_.Ahead().empty()) return Finish();
      row_bytes_ = splitter_.Split(input_.Ahead());
    } while (splitter_.cells().empty());
    ++rows_;
    if (row_bytes_ == input_.Ahead().size() && !input_.EndsAhead()) {
      return Invalid(Where(), ": the row is longer than the limit of 8 MiB");
    }
    cells_ = splitter_.cells();
    const size_t width = layout_.names.size();
    if (layout_.separator == ' ') JoinPhrase();
    if (cells_.size() > width || (layout_.separator == ' ' && cells_.size() < width)) {
      return Invalid(Where(), ": the row has ", cells_.size(), " columns, but the table has ",
                     width, layout_.separator == ' ' ? "" : "; check its quotes and separators");
    }
    cells_.resize(width);
    if (IsTotal()) return Invalid(Where(), ": the row is the total of those above; remove it");
    return true;
  }

  bool is_table() const override { return true; }
  std::span<const std::string> names() const override { return layout_.names; }

  // Reads the whole file ahead, so that a column's type does not depend on the order of the rows.
  absl::Status SettleTypes(std::span<const size_t> fields) override {
    std::vector<size_t> typed(fields.begin(), fields.end());
    std::erase_if(typed, [&](size_t column) { return !IsTyped(column); });
    const bool is_pipe = FileSize(input_.path()) == 0;
    if (typed.empty() || is_pipe) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(input_.path()));
    TableSource ahead(std::move(input), layout_);
    // A bad row is reported when its turn comes.
    while (!typed.empty() && ahead.Next().value_or(false)) {
      for (const size_t column : typed) {
        const std::string_view cell = ahead.cells_[column];
        if (!cell.empty() && AsJsonScalar(cell).empty()) is_typed_[column] = false;
      }
      std::erase_if(typed, [&](size_t column) { return !IsTyped(column); });
    }
    return absl::OkStatus();
  }

  FieldValue Get(size_t field) override {
    if (cells_[field].empty()) return {};
    return {.text = cells_[field], .json = IsTyped(field) ? AsJsonScalar(cells_[field]) : ""};
  }

  // For a column for each dimension. A lone number in a list's column is left to be refused.
  bool AppendFloats(size_t field, std::vector<float>& vector) override {
    const std::string_view cell = cells_[field];
    if (vector.empty()) return false;
    float number = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
    if (error != std::errc() || end != cell.data() + cell.size() || !std::isfinite(number)) {
      return false;
    }
    vector.push_back(number);
    return true;
  }

  std::string Where() const override { return absl::StrCat(input_.path(), ":", input_.line()); }
  double Progress() const override { return input_.Progress(); }

 private:
  absl::StatusOr<bool> Finish() const {
    if (layout_.stated_rows.value_or(rows_) == rows_) return false;
    return Invalid(input_.path(), ": its first line states ", *layout_.stated_rows,
                   " rows, but it has ", rows_);
  }

  // A spreadsheet's total would pass for a vector.
  bool IsTotal() {
    double last = 0;
    if (!absl::SimpleAtod(cells_.back(), &last)) return false;
    const double above = std::exchange(last_column_sum_, last_column_sum_ + last);
    return rows_ > 2 && layout_.separator != ' ' &&
           absl::EndsWithIgnoreCase(cells_.front(), "total") &&
           std::abs(last - above) < 1e-4 * std::abs(above);
  }

  // Some of GloVe's words have spaces, such as ". . .".
  void JoinPhrase() {
    if (cells_.size() <= layout_.names.size()) return;
    const auto last = cells_.end() - std::ssize(layout_.names);
    if (std::any_of(cells_.begin() + 1, last + 1, IsNumber)) return;
    *last = {cells_.front().begin(), last->end()};
    cells_.erase(cells_.begin(), last);
  }

  // Decided for the whole column, so that among codes such as 02134, 90210 stays text too.
  bool IsTyped(size_t column) {
    if (!is_typed_[column]) {
      is_typed_[column] =
          std::ranges::none_of(ColumnOf(layout_.first_rows, column),
                               [&](std::string_view cell) { return AsJsonScalar(cell).empty(); });
    }
    return *is_typed_[column];
  }

  // Empty unless the cell is a number or a truth value.
  std::string_view AsJsonScalar(std::string_view cell) {
    for (const std::string_view truth : {"true", "false"}) {
      if (absl::EqualsIgnoreCase(cell, truth)) return truth;
    }
    return parser_.parse(cell.data(), cell.size()).is_number() ? cell : "";
  }

  TextInput input_;
  TableLayout layout_;
  CellSplitter splitter_;
  size_t row_bytes_;
  uint64_t rows_ = 0;
  double last_column_sum_ = 0;
  std::vector<std::string_view> cells_;
  std::vector<std::optional<bool>> is_typed_;
  simdjson::dom::parser parser_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordReader>> OpenTable(const std::string& path,
                                                        const ReadOptions& options) {
  ABSL_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(path));
  ABSL_ASSIGN_OR_RETURN(TableLayout layout,
                        FindTableLayout(input.Ahead(), FormatOf(path, options.format), options),
                        _.SetPrepend() << path << ": ");
  ReadOptions resolved{.fields = layout.fields, .vectors = options.vectors};
  return ReadFields(std::make_unique<TableSource>(std::move(input), std::move(layout)),
                    std::move(resolved));
}

}  // namespace isotrope::cli
