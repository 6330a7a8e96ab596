#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace isotrope::cli {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// A window that slides over a text file or a pipe. It is wider than any row, so that a parser can
// work on a plain string_view and never meets half a row.
class TextInput {
 public:
  // A record at all its limits fits, even with every character of its text escaped.
  static constexpr size_t kLongestRow = size_t{8} << 20;

  // Starts after any byte-order mark. InvalidArgument for UTF-16.
  static absl::StatusOr<TextInput> Open(const std::string& path);

  // The next kLongestRow bytes, or all that are left. Valid until Skip. What follows them in memory
  // is padded for simdjson and ends in a NUL.
  std::string_view Ahead() const;
  bool EndsAhead() const { return file_.eof() && end_ - start_ <= kLongestRow; }

  absl::Status Skip(size_t bytes);

  const std::string& path() const { return path_; }
  uint64_t line() const { return line_; }  // Of the first byte ahead.
  double Progress() const;

 private:
  TextInput(std::string path, std::ifstream file);
  absl::Status Refill();

  std::string path_;
  std::ifstream file_;
  uint64_t size_;
  std::unique_ptr<char[]> buffer_;
  size_t start_ = 0;
  size_t end_ = 0;
  uint64_t skipped_ = 0;
  uint64_t line_ = 1;
  char line_end_ = '\n';
};

// The position of the first of `stops` at or after `from`, or else text.size(). It is
// find_first_of with SIMD, for which `text` must be part of a string that ends in a NUL.
size_t FindAny(std::string_view text, size_t from, const char* stops);

}  // namespace isotrope::cli
