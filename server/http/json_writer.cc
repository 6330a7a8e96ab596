#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "google/protobuf/json/json.h"
#include "isotrope/v1/filter.pb.h"
#include "server/http/json.h"

namespace isotrope {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The shortest digits that read back as the same float or double.
void AppendReal(auto value, std::string& json) {
  if (std::isfinite(value)) {
    std::array<char, 32> digits{};
    json.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  } else {
    json += std::isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  }
}

// It was checked when it was written, which lets a byte order mark pass before the brace.
void AppendRawObject(std::string_view object, std::string& json) {
  const size_t brace = object.find('{');
  json += brace == std::string_view::npos ? "{}" : object.substr(brace);
}

void AppendString(std::string_view text, const FieldDescriptor& field, std::string& json) {
  if (FormOf(field) == JsonForm::kPayload) return AppendRawObject(text, json);
  if (field.type() == FieldDescriptor::TYPE_STRING) return AppendJsonString(text, json);
  absl::StrAppend(&json, "\"", absl::Base64Escape(text), "\"");
}

void AppendArray(const Message& message, const FieldDescriptor& field, std::string& json);

void AppendMessage(const Message& message, JsonForm form, std::string& json) {
  if (form == JsonForm::kVector) {
    AppendArray(message, *message.GetDescriptor()->field(0), json);
  } else if (form == JsonForm::kFilter && static_cast<const v1::Filter&>(message).has_json()) {
    AppendRawObject(static_cast<const v1::Filter&>(message).json(), json);
  } else if (form == JsonForm::kWellKnown) {
    std::string text;
    json += google::protobuf::json::MessageToJsonString(message, &text).ok() ? text : "null";
  } else {
    AppendJson(message, json);
  }
}

// A singular field's value, or a repeated field's element at `index`.
void AppendElement(const Message& message, const FieldDescriptor& field, int index,
                   std::string& json) {
  const auto& fields = *message.GetReflection();
#define ISOTROPE_GET(Type)                                                \
  (field.is_repeated() ? fields.GetRepeated##Type(message, &field, index) \
                       : fields.Get##Type(message, &field))
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return absl::StrAppend(&json, ISOTROPE_GET(Bool) ? "true" : "false");
    case FieldDescriptor::CPPTYPE_INT32:
      return absl::StrAppend(&json, ISOTROPE_GET(Int32));
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrAppend(&json, ISOTROPE_GET(UInt32));
    case FieldDescriptor::CPPTYPE_INT64:
      return absl::StrAppend(&json, "\"", ISOTROPE_GET(Int64), "\"");
    case FieldDescriptor::CPPTYPE_UINT64:
      return absl::StrAppend(&json, "\"", ISOTROPE_GET(UInt64), "\"");
    case FieldDescriptor::CPPTYPE_FLOAT:
      return AppendReal(ISOTROPE_GET(Float), json);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return AppendReal(ISOTROPE_GET(Double), json);
    case FieldDescriptor::CPPTYPE_ENUM:
      return AppendJsonString(ISOTROPE_GET(Enum)->name(), json);
    case FieldDescriptor::CPPTYPE_STRING:
      return AppendString(ISOTROPE_GET(String), field, json);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return AppendMessage(ISOTROPE_GET(Message), FormOf(field), json);
  }
#undef ISOTROPE_GET
}

void AppendArray(const Message& message, const FieldDescriptor& field, std::string& json) {
  json += '[';
  const int size = message.GetReflection()->FieldSize(message, &field);
  for (int i = 0; i < size; ++i) {
    if (i > 0) json += ',';
    AppendElement(message, field, i, json);
  }
  json += ']';
}

}  // namespace

void AppendJson(const Message& message, std::string& json) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  json += '{';
  const size_t empty = json.size();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (field.has_presence() && !message.GetReflection()->HasField(message, &field)) continue;
    absl::StrAppend(&json, json.size() == empty ? "\"" : ",\"", field.name(), "\":");
    field.is_repeated() ? AppendArray(message, field, json)
                        : AppendElement(message, field, 0, json);
  }
  json += '}';
}

void AppendJsonString(std::string_view text, std::string& json) {
  json += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') json += '\\';
    if (static_cast<unsigned char>(c) >= 0x20) {
      json += c;
    } else {
      absl::StrAppendFormat(&json, "\\u%04x", c);
    }
  }
  json += '"';
}

}  // namespace isotrope
