#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/message.h"

namespace isotrope::cli {

// One JSON object on one line. Protobuf's own mapping is awkward in scripts, so here:
//   - fields keep their proto names, and are present when zero or empty;
//   - 64-bit integers are numbers, and an absent optional field or message is null;
//   - enum values are short lower-case words;
//   - a payload is an object, with its numbers as they were written.
class JsonLine {
 public:
  // Names of fields to leave out, at any depth.
  using Omitted = std::vector<std::string_view>;

  JsonLine() = default;
  explicit JsonLine(const google::protobuf::Message& message, const Omitted& omitted = {}) {
    Merge(message, omitted);
  }

  JsonLine& Add(std::string_view key, std::string_view text);
  JsonLine& Add(std::string_view key, uint64_t number);
  JsonLine& Add(std::string_view key, std::span<const uint32_t> numbers);

  // Adds each field of `message` at the top level.
  JsonLine& Merge(const google::protobuf::Message& message, const Omitted& omitted = {});

  std::string ToString() const { return "{" + members_ + "}"; }

 private:
  JsonLine& AddJson(std::string_view key, std::string_view json);

  std::string members_;
};

}  // namespace isotrope::cli
