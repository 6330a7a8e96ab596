// PostgreSQL's binary formats for COPY and for arrays. Every number in them is big-endian.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isotrope::postgres {

// Rows for COPY FROM. A number's type must be as wide as its column's.
class Rows {
 public:
  Rows();

  void Add(const auto&... fields) {
    AddCount(sizeof...(fields));
    (AddField(fields), ...);
    empty_ = false;
  }

  bool empty() const { return empty_; }
  std::string_view bytes() const { return bytes_; }

 private:
  void AddCount(int fields);
  void AddField(std::integral auto number) { AddNumber(number, sizeof number); }
  void AddField(std::optional<std::string_view> bytes);
  void AddNumber(uint64_t number, int width);

  std::string bytes_;
  bool empty_ = true;
};

// A row from COPY TO, which views the message that it was parsed from.
class Row {
 public:
  // Takes the stream's messages in turn. False at its trailer, which holds no row.
  bool Parse(std::string_view message);

  // For columns that are never negative, or are bigint. NULL reads as 0, or as no bytes.
  int64_t Integer(int column) const;
  std::string_view Bytes(int column) const { return fields_[column].value_or(""); }
  std::optional<std::string_view> Nullable(int column) const { return fields_[column]; }

 private:
  bool past_header_ = false;
  std::vector<std::optional<std::string_view>> fields_;
};

// A parameter of type bytea[].
std::string ByteaArray(std::span<const std::string_view> elements);

// An SQL expression for these bytes, since COPY takes no parameters.
std::string ByteaLiteral(std::string_view bytes);

}  // namespace isotrope::postgres
