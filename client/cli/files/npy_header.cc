#include "client/cli/files/npy_header.h"

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"

namespace isotrope::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLongestHeader = size_t{1} << 20;

absl::StatusOr<std::string> ReadBytes(std::istream& file, size_t count) {
  std::string bytes(count, '\0');
  if (file.read(bytes.data(), std::ssize(bytes))) return bytes;
  return Invalid("the file is truncated within its .npy header");
}

// Reads the header's Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }
absl::StatusOr<std::string> ReadDictionary(std::istream& file) {
  ABSL_ASSIGN_OR_RETURN(const std::string magic, ReadBytes(file, kMagic.size()));
  if (magic != kMagic) return Invalid("not a .npy file; write one with numpy.save");
  ABSL_ASSIGN_OR_RETURN(const std::string version, ReadBytes(file, 2));
  ABSL_ASSIGN_OR_RETURN(const std::string little_endian, ReadBytes(file, version[0] == 1 ? 2 : 4));
  size_t length = 0;
  for (size_t i = 0; i < little_endian.size(); ++i) {
    length |= size_t{static_cast<uint8_t>(little_endian[i])} << (8 * i);
  }
  if (length > kLongestHeader) return Invalid("the .npy header is damaged");
  return ReadBytes(file, length);
}

// The text after `key` and its colon, to the end of the dictionary. Empty if there is no such key.
std::string_view After(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) return {};
  return absl::StripLeadingAsciiWhitespace(dictionary.substr(colon + 1));
}

absl::Status ParseDtype(std::string_view text, NpyHeader& header) {
  if (text.empty()) return Invalid("the .npy header has no dtype");
  if (text.starts_with('[')) return Invalid("holds a structured array, not a matrix of floats");
  const std::string_view dtype = text.substr(1, text.find(text.front(), 1) - 1);
  if (dtype == "|O") {
    return Invalid("holds pickled objects, which are never read; save a matrix of floats");
  }
  if (dtype.size() != 3 || dtype[1] != 'f' || dtype.find_first_of("248") != 2) {
    return Invalid("has dtype '", dtype, "', not float16, float32 or float64");
  }
  header.value_bytes = dtype[2] - '0';
  header.foreign_byte_order = dtype[0] == (std::endian::native == std::endian::little ? '>' : '<');
  return absl::OkStatus();
}

absl::Status ParseShape(std::string_view text, NpyHeader& header) {
  if (!text.starts_with('(')) return Invalid("the .npy header has no shape");
  const std::string_view tuple = text.substr(1, text.find(')') - 1);
  std::vector<uint64_t> shape;
  for (const std::string_view size : absl::StrSplit(tuple, ',', absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(size, &shape.emplace_back())) return Invalid("has a damaged shape");
  }
  if (shape.empty() || shape.size() > 2) {
    return Invalid("has shape (", tuple, "), not (rows, dimension)");
  }
  header.rows = shape.size() == 2 ? shape.front() : 1;
  header.columns = shape.back();
  if (header.columns == 0 || header.columns > limits::kDimension) {
    return Invalid("has dimension ", header.columns, ", which must be from 1 to ",
                   limits::kDimension);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<NpyHeader> ReadNpyHeader(std::istream& file, uint64_t file_size) {
  ABSL_ASSIGN_OR_RETURN(const std::string dictionary, ReadDictionary(file));
  NpyHeader header;
  ABSL_RETURN_IF_ERROR(ParseDtype(After(dictionary, "descr"), header));
  ABSL_RETURN_IF_ERROR(ParseShape(After(dictionary, "shape"), header));
  header.fortran_order = After(dictionary, "fortran_order").starts_with("True");
  header.data_offset = file.tellg();

  const uint64_t data_bytes = file_size - std::min(file_size, header.data_offset);
  const uint64_t row_bytes = header.columns * header.value_bytes;
  if (data_bytes / row_bytes < header.rows) {
    return Invalid("the file is truncated: it has room for ", data_bytes / row_bytes, " of its ",
                   header.rows, " rows");
  }
  // Calling numpy.save twice on one file does this, and the second array would go unnoticed.
  if (const uint64_t extra = data_bytes - header.rows * row_bytes; extra > 0) {
    return Invalid("has ", extra, " bytes after its array; save one array in each file");
  }
  return header;
}

}  // namespace isotrope::cli
