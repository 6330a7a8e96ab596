// Protobuf's own JSON parser has no place for our forms, and is slow on long arrays of floats.

#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/reflection.h"
#include "isotrope/v1/filter.pb.h"
#include "lib/base/errors.h"
#include "lib/filter/json.h"
#include "server/http/json.h"
#include "simdjson.h"

namespace isotrope {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using simdjson::ondemand::json_type;
using Value = simdjson::ondemand::value;

// Errors grow their path as they return, so a good request pays nothing for it.
absl::Status MustBe(const auto&... what) { return Invalid(" must be ", what...); }

absl::Status Under(const absl::Status& status, const auto&... step) {
  return status.ok() ? status : Invalid(step..., status.message());
}

absl::Status Malformed(simdjson::error_code error) {
  return Invalid(" is not valid JSON: ", JsonFault(error));
}

bool Is(Value value, json_type wanted) {
  json_type type{};
  return !value.type().get(type) && type == wanted;
}

// A number may also come as a string.
template <typename Number>
absl::StatusOr<Number> ReadNumber(Value value) {
  std::string_view text;
  const bool quoted = !value.get_string().get(text);
  if constexpr (std::is_floating_point_v<Number>) {
    double number = 0;
    if (quoted ? absl::SimpleAtod(text, &number) : !value.get_double().get(number)) {
      return static_cast<Number>(number);
    }
    return MustBe("a number");
  } else {
    if (!quoted) text = absl::StripTrailingAsciiWhitespace(value.raw_json_token());
    absl::ConsumeSuffix(&text, ".0");  // As Python writes a whole float.
    if (Number number = 0; absl::SimpleAtoi(text, &number)) return number;
    return MustBe("a whole number from ", std::numeric_limits<Number>::min(), " to ",
                  std::numeric_limits<Number>::max());
  }
}

absl::StatusOr<bool> ReadBool(Value value) {
  if (bool flag = false; !value.get_bool().get(flag)) return flag;
  return MustBe("true or false");
}

absl::StatusOr<int> ReadEnum(Value value, const google::protobuf::EnumDescriptor& type) {
  std::string_view name;
  int64_t number = 0;
  const bool named = !value.get_string().get(name);
  const bool numbered = !named && !value.get_int64().get(number);
  std::string names;
  for (int i = 0; i < type.value_count(); ++i) {
    const auto& known = *type.value(i);
    if (numbered ? known.number() == number : known.name() == name) return known.number();
    absl::StrAppend(&names, i == 0 ? "" : ", ", known.name());
  }
  return MustBe("one of ", names);
}

absl::StatusOr<std::string> ReadRawObject(Value value) {
  if (!Is(value, json_type::object)) return MustBe("an object");
  std::string_view raw;
  if (const auto error = value.raw_json().get(raw)) return Malformed(error);
  return std::string(absl::StripTrailingAsciiWhitespace(raw));
}

absl::StatusOr<std::string> ReadString(Value value, const FieldDescriptor& field) {
  if (FormOf(field) == JsonForm::kPayload) return ReadRawObject(value);
  std::string_view text;
  if (value.get_string().get(text)) return MustBe("a string of valid Unicode");
  if (field.type() == FieldDescriptor::TYPE_STRING) return std::string(text);
  std::string bytes;
  if (absl::Base64Unescape(text, &bytes) || absl::WebSafeBase64Unescape(text, &bytes)) return bytes;
  return MustBe("base64");
}

absl::Status ReadObject(simdjson::ondemand::object object, Message& message);
absl::Status ReadArray(Value value, const FieldDescriptor& field, Message& message);

absl::Status ReadMessage(Value value, JsonForm form, Message& message) {
  if (form == JsonForm::kVector) {
    return ReadArray(value, *message.GetDescriptor()->field(0), message);
  }
  if (form == JsonForm::kFilter) {
    ABSL_ASSIGN_OR_RETURN(*static_cast<v1::Filter&>(message).mutable_json(), ReadRawObject(value));
    return absl::OkStatus();
  }
  if (form == JsonForm::kWellKnown) {
    if (Is(value, json_type::string) &&
        google::protobuf::json::JsonStringToMessage(value.raw_json_token(), &message).ok()) {
      return absl::OkStatus();
    }
    return MustBe("a ", message.GetTypeName(), " as a string");
  }
  simdjson::ondemand::object object;
  if (value.get_object().get(object)) return MustBe("an object");
  return ReadObject(object, message);
}

// Sets a singular field, or adds to a repeated one.
absl::Status ReadElement(Value value, const FieldDescriptor& field, Message& message) {
  const auto& fields = *message.GetReflection();
#define ISOTROPE_STORE(TYPE, Type, read)                                          \
  case FieldDescriptor::CPPTYPE_##TYPE: {                                         \
    ABSL_ASSIGN_OR_RETURN(auto element, read);                                    \
    field.is_repeated() ? fields.Add##Type(&message, &field, std::move(element))  \
                        : fields.Set##Type(&message, &field, std::move(element)); \
    return absl::OkStatus();                                                      \
  }
  switch (field.cpp_type()) {
    // NOLINTBEGIN(performance-move-const-arg): the move is for strings.
    ISOTROPE_STORE(INT32, Int32, ReadNumber<int32_t>(value))
    ISOTROPE_STORE(INT64, Int64, ReadNumber<int64_t>(value))
    ISOTROPE_STORE(UINT32, UInt32, ReadNumber<uint32_t>(value))
    ISOTROPE_STORE(UINT64, UInt64, ReadNumber<uint64_t>(value))
    ISOTROPE_STORE(FLOAT, Float, ReadNumber<float>(value))
    ISOTROPE_STORE(DOUBLE, Double, ReadNumber<double>(value))
    ISOTROPE_STORE(BOOL, Bool, ReadBool(value))
    ISOTROPE_STORE(ENUM, EnumValue, ReadEnum(value, *field.enum_type()))
    ISOTROPE_STORE(STRING, String, ReadString(value, field))
    // NOLINTEND(performance-move-const-arg)
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
#undef ISOTROPE_STORE
  return ReadMessage(value, FormOf(field),
                     field.is_repeated() ? *fields.AddMessage(&message, &field)
                                         : *fields.MutableMessage(&message, &field));
}

// Nearly all of a request's bytes pass through here, so it makes no status for each number.
absl::Status ReadFloats(simdjson::ondemand::array array, const FieldDescriptor& field,
                        Message& message) {
  std::vector<float> floats;
  for (auto element : array) {
    double number = 0;
    if (const auto error = element.get_double().get(number)) {
      return Under(element.error() ? Malformed(error) : MustBe("a number"), "[", floats.size(),
                   "]");
    }
    floats.push_back(static_cast<float>(number));
  }
  message.GetReflection()->GetMutableRepeatedFieldRef<float>(&message, &field).MergeFrom(floats);
  return absl::OkStatus();
}

absl::Status ReadArray(Value value, const FieldDescriptor& field, Message& message) {
  simdjson::ondemand::array array;
  if (value.get_array().get(array)) return MustBe("an array");
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_FLOAT) return ReadFloats(array, field, message);
  size_t index = 0;
  for (auto element : array) {
    if (element.error()) return Malformed(element.error());
    ABSL_RETURN_IF_ERROR(
        Under(ReadElement(element.value_unsafe(), field, message), "[", index++, "]"));
  }
  return absl::OkStatus();
}

absl::Status ReadObject(simdjson::ondemand::object object, Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  std::vector<bool> seen(type.field_count());
  for (auto member : object) {
    std::string_view name;
    if (const auto error = member.unescaped_key().get(name)) return Malformed(error);
    const FieldDescriptor* field = type.FindFieldByName(name);
    if (field == nullptr) field = type.FindFieldByCamelcaseName(name);
    if (field == nullptr) return Invalid(" has no field ", Quoted(name));
    if (seen[field->index()]) return Invalid(" has ", Quoted(name), " twice");
    seen[field->index()] = true;

    Value value = member.value().value_unsafe();
    if (bool null = false; !value.is_null().get(null) && null) continue;
    if (const auto* choice = field->real_containing_oneof()) {
      if (const auto* other = message.GetReflection()->GetOneofFieldDescriptor(message, choice)) {
        return Invalid(" takes ", Quoted(other->name()), " or ", Quoted(name), ", not both");
      }
    }
    ABSL_RETURN_IF_ERROR(
        Under((field->is_repeated() ? ReadArray : ReadElement)(value, *field, message), ".", name));
  }
  return absl::OkStatus();
}

absl::Status ReadDocument(std::string& json, Message& message) {
  static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);
  json.reserve(json.size() + kJsonPadding);
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document;
  if (const auto error = parser.iterate(json.data(), json.size(), json.capacity()).get(document)) {
    return Malformed(error);
  }
  simdjson::ondemand::object object;
  if (const auto error = document.get_object().get(object)) {
    return error == simdjson::INCORRECT_TYPE ? MustBe("a JSON object") : Malformed(error);
  }
  ABSL_RETURN_IF_ERROR(ReadObject(object, message));
  return document.at_end() ? absl::OkStatus() : Malformed(simdjson::TRAILING_CONTENT);
}

}  // namespace

absl::Status ReadJson(std::string& json, Message& message) {
  const absl::Status status = ReadDocument(json, message);
  if (status.message().starts_with('.')) return Invalid(status.message().substr(1));
  return Under(status, "the request");
}

}  // namespace isotrope
