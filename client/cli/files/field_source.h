#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace isotrope::cli {

// A field's value, in the forms that the file has it. A CSV cell such as 12 has both.
struct FieldValue {
  bool is_null() const { return !text && (json.empty() || json == "null"); }

  std::optional<std::string_view> text;  // If it is a string.
  std::string_view json;                 // Empty for a missing value, or to quote `text`.
};

// Streams rows of named fields. It knows a format's syntax, but not what the fields mean.
class FieldSource {
 public:
  virtual ~FieldSource() = default;

  // Moves to the next row. False at the end. An error names the place.
  virtual absl::StatusOr<bool> Next() = 0;

  // Whether every row has the same fields.
  virtual bool is_table() const = 0;
  virtual std::span<const std::string> names() const = 0;

  // Told the fields whose types matter, for a format that has to work types out.
  virtual absl::Status SettleTypes(std::span<const size_t> /*fields*/) { return absl::OkStatus(); }

  // Valid until the next call.
  virtual FieldValue Get(size_t field) = 0;

  // A short cut for a field whose number, or list of numbers, is not stored as text. If it returns
  // false it has appended nothing, and Get gives the value.
  virtual bool AppendFloats(size_t /*field*/, std::vector<float>& /*vector*/) { return false; }

  // An id that the file gives the row from outside, such as its key in a map.
  virtual std::optional<std::string> key() const { return std::nullopt; }

  // As in RecordReader.
  virtual std::string Where() const = 0;
  virtual double Progress() const = 0;
};

}  // namespace isotrope::cli
