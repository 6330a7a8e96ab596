#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/files/json_outline.h"
#include "client/cli/files/record_reader.h"
#include "client/cli/files/text_input.h"

namespace isotrope::cli {

// Finds the rows of a JSON file of any size. The file is a sequence of values, and each is
//   a row                 {"id": 1, "vector": [...]} or [...]
//   a list of rows        [{...}, {...}]
//   an object around one  {"data": [{...}], "model": ...}, alone or in a line of OpenAI's Batch API
//   a map of id to row    {"a": [...], "b": [...]}, if it is the whole file
class JsonRows {
 public:
  JsonRows(TextInput input, ReadOptions options, bool may_be_map);

  // False at the end.
  absl::StatusOr<bool> Next();

  // Unchecked JSON, padded for simdjson, and valid until Next.
  std::string_view row() const { return input_.Ahead().substr(0, row_bytes_); }
  // The row's key in a map, or its request's custom_id, as JSON. Empty if it has none.
  const std::string& key() const { return key_; }
  // Its place among the rows of a list or a map, from zero.
  uint64_t position() const { return items_ - 1; }
  bool shares_key() const;

  std::string Where() const;
  double Progress() const { return input_.Progress(); }

 private:
  enum class Inside : uint8_t { kNothing, kList, kMap };

  // Steps into the value ahead, unless it is a row.
  absl::Status Enter();
  absl::Status EnterWrappedList(const JsonOutline& wrapper, std::string_view list, int depth);
  absl::Status StepInto(Inside kind, std::string_view value);
  absl::Status Leave();
  absl::Status StartItem();
  absl::Status MeasureValue();
  absl::Status SkipSpace();
  absl::Status SkipMark(char mark);
  absl::Status CheckNoOtherList(const JsonOutline& wrapper, std::string_view list) const;
  absl::Status Error(std::string_view cause) const;

  TextInput input_;
  ReadOptions options_;
  bool may_be_map_;
  Inside inside_ = Inside::kNothing;
  int open_objects_ = 0;  // Around the list.
  uint64_t items_ = 0;
  uint64_t line_ = 1;
  size_t row_bytes_ = 0;
  std::string key_;
};

}  // namespace isotrope::cli
