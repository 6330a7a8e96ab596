// Messages as JSON: proto3's mapping with the fields' own names, except for the forms below.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace isotrope {

// How a field's values are written.
enum class JsonForm {
  kUsual,
  kVector,     // A bare array of numbers.
  kFilter,     // The object that Filter.json holds.
  kPayload,    // The object that the string holds, byte for byte.
  kWellKnown,  // One of protobuf's own types, such as Timestamp. All that the API uses are strings.
};

inline JsonForm FormOf(const google::protobuf::FieldDescriptor& field) {
  if (field.message_type() == nullptr) {
    const bool text = field.type() == google::protobuf::FieldDescriptor::TYPE_STRING;
    return text && field.name() == "payload" ? JsonForm::kPayload : JsonForm::kUsual;
  }
  const std::string_view type = field.message_type()->full_name();
  if (type == "isotrope.v1.Vector") return JsonForm::kVector;
  if (type == "isotrope.v1.Filter") return JsonForm::kFilter;
  return type.starts_with("google.protobuf.") ? JsonForm::kWellKnown : JsonForm::kUsual;
}

// The spare capacity that ReadJson() needs. A string that lacks it is copied.
inline constexpr size_t kJsonPadding = 64;

// Fills an empty message. Payloads and filters are left for the handlers to check.
// InvalidArgument: with the path to the field, such as "records[2].vector".
absl::Status ReadJson(std::string& json, google::protobuf::Message& message);

// Zeros and empty lists are written. Absent `optional` and message fields are left out.
void AppendJson(const google::protobuf::Message& message, std::string& json);

// `text` must be UTF-8.
void AppendJsonString(std::string_view text, std::string& json);

}  // namespace isotrope
