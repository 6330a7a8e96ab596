#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace isotrope::cli {

// In the order to try them.
inline constexpr std::string_view kSeparators = "\t;,| ";

// Splits rows of text as RFC 4180 says, with any line ends. A quote that does not enclose a whole
// cell is an ordinary character, and a list of numbers in brackets is one cell without quotes.
class CellSplitter {
 public:
  // A space stands for any run of spaces and tabs, and knows no quotes, as in GloVe's and TREC's
  // files. kWholeLines makes each line one cell, exactly as it is.
  static constexpr char kWholeLines = '\n';
  explicit CellSplitter(char separator);

  // Splits the first row of `text`, which FindAny must be able to search. Returns the row's length,
  // with one character of its line end.
  size_t Split(std::string_view text);

  // Unquoted or else trimmed, without empty ones at the end. Valid until the next Split.
  const std::vector<std::string_view>& cells() const { return cells_; }

 private:
  // Each adds the cell at `start`, if it is of its kind, and returns where it ends.
  std::optional<size_t> AddQuoted(std::string_view text, size_t start);
  std::optional<size_t> AddList(std::string_view text, size_t start);
  size_t AddPlain(std::string_view text, size_t start);

  size_t SkipPadding(std::string_view text, size_t at) const;
  bool EndsCell(std::string_view text, size_t at) const;

  char separator_;
  std::array<char, 5> stops_;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;
};

}  // namespace isotrope::cli
