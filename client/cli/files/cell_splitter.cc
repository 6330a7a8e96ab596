#include "client/cli/files/cell_splitter.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "client/cli/files/numbers.h"
#include "client/cli/files/text_input.h"

namespace isotrope::cli {
namespace {

// Many programs write TSV without quoting. A quote that starts one row's cell and another that ends
// a later row's would then enclose whole rows, of which the first ends in its vector.
bool EnclosesRows(std::string_view quoted) {
  const std::string_view line = quoted.substr(0, quoted.find_first_of("\r\n"));
  if (line.size() == quoted.size() || !absl::StrContains(line, '\t')) return false;
  const std::string_view last = line.substr(line.rfind('\t') + 1);
  return IsNumberList(last) || IsFraction(last);
}

}  // namespace

CellSplitter::CellSplitter(char separator)
    : separator_(separator), stops_{'\r', '\n', separator, separator == ' ' ? '\t' : '\0', '\0'} {}

size_t CellSplitter::Split(std::string_view text) {
  cells_.clear();
  unescaped_.clear();
  size_t end = 0;
  if (separator_ == kWholeLines) {
    end = FindAny(text, 0, stops_.data());
    if (!absl::StripAsciiWhitespace(text.substr(0, end)).empty()) cells_ = {text.substr(0, end)};
  } else {
    for (;; ++end) {
      const size_t start = SkipPadding(text, end);
      const char first = start < text.size() && separator_ != ' ' ? text[start] : ' ';
      const std::optional<size_t> enclosed = first == '"'   ? AddQuoted(text, start)
                                             : first == '[' ? AddList(text, start)
                                                            : std::nullopt;
      end = enclosed ? *enclosed : AddPlain(text, start);
      if (end == text.size() || text[end] == '\r' || text[end] == '\n') break;
    }
  }
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  return end < text.size() ? end + 1 : end;
}

std::optional<size_t> CellSplitter::AddQuoted(std::string_view text, size_t start) {
  size_t close = text.find('"', start + 1);
  while (close < text.size() && text.substr(close).starts_with("\"\"")) {
    close = text.find('"', close + 2);
  }
  if (close == std::string_view::npos) return std::nullopt;
  const size_t end = SkipPadding(text, close + 1);
  std::string_view cell = text.substr(start + 1, close - start - 1);
  if (!EndsCell(text, end) || (separator_ == '\t' && EnclosesRows(cell))) return std::nullopt;
  if (absl::StrContains(cell, '"') || absl::StrContains(cell, '\r')) {
    cell = unescaped_.emplace_back(absl::StrReplaceAll(cell, {{"\"\"", "\""}, {"\r\n", "\n"}}));
  }
  cells_.push_back(cell);
  return end;
}

std::optional<size_t> CellSplitter::AddList(std::string_view text, size_t start) {
  const size_t close = FindAny(text, start, "]\r\n");
  if (close == text.size() || text[close] != ']') return std::nullopt;
  const std::string_view cell = text.substr(start, close + 1 - start);
  const size_t end = SkipPadding(text, close + 1);
  if (!EndsCell(text, end) || !IsNumberList(cell)) return std::nullopt;
  cells_.push_back(cell);
  return end;
}

size_t CellSplitter::AddPlain(std::string_view text, size_t start) {
  const size_t end = FindAny(text, start, stops_.data());
  cells_.push_back(absl::StripTrailingAsciiWhitespace(text.substr(start, end - start)));
  return end;
}

size_t CellSplitter::SkipPadding(std::string_view text, size_t at) const {
  while (at < text.size() && (text[at] == ' ' || (text[at] == '\t' && separator_ != '\t'))) ++at;
  return at;
}

bool CellSplitter::EndsCell(std::string_view text, size_t at) const {
  return at == text.size() || text[at] == separator_ || text[at] == '\r' || text[at] == '\n';
}

}  // namespace isotrope::cli
