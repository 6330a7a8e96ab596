#include "client/cli/output/json_line.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/files/json_text.h"
#include "client/cli/output/text.h"
#include "google/protobuf/util/time_util.h"
#include "nlohmann/json.hpp"

namespace isotrope::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Timestamp;

std::string Quoted(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string Number(auto value) {
  std::string json;
  AppendJsonNumber(value, json);
  return json;
}

std::string Payload(std::string_view json) { return json.empty() ? "{}" : OnOneLine(json); }

std::string Nested(const Message& message, const JsonLine::Omitted& omitted) {
  if (const auto* time = google::protobuf::DynamicCastMessage<Timestamp>(&message)) {
    return Quoted(google::protobuf::util::TimeUtil::ToString(*time));
  }
  return JsonLine(message, omitted).ToString();
}

// A singular field's value, or a repeated field's element at `index`.
std::string Element(const Message& message, const FieldDescriptor* field, int index,
                    const JsonLine::Omitted& omitted) {
  const auto* fields = message.GetReflection();
#define ISOTROPE_GET(Type)                                                 \
  (field->is_repeated() ? fields->GetRepeated##Type(message, field, index) \
                        : fields->Get##Type(message, field))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return ISOTROPE_GET(Bool) ? "true" : "false";
    case FieldDescriptor::CPPTYPE_INT32:
      return absl::StrCat(ISOTROPE_GET(Int32));
    case FieldDescriptor::CPPTYPE_INT64:
      return absl::StrCat(ISOTROPE_GET(Int64));
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrCat(ISOTROPE_GET(UInt32));
    case FieldDescriptor::CPPTYPE_UINT64:
      return absl::StrCat(ISOTROPE_GET(UInt64));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return Number(ISOTROPE_GET(Float));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return Number(ISOTROPE_GET(Double));
    case FieldDescriptor::CPPTYPE_ENUM:
      return Quoted(ShortEnumName(field->enum_type()->name(), ISOTROPE_GET(Enum)->name()));
    case FieldDescriptor::CPPTYPE_STRING:
      return (field->name() == "payload" ? Payload : Quoted)(ISOTROPE_GET(String));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Nested(ISOTROPE_GET(Message), omitted);
  }
#undef ISOTROPE_GET
  return "null";
}

std::string Value(const Message& message, const FieldDescriptor* field,
                  const JsonLine::Omitted& omitted) {
  const auto* fields = message.GetReflection();
  if (field->has_presence() && !fields->HasField(message, field)) return "null";
  if (!field->is_repeated()) return Element(message, field, 0, omitted);
  std::string list = "[";
  for (int i = 0; i < fields->FieldSize(message, field); ++i) {
    absl::StrAppend(&list, i == 0 ? "" : ",", Element(message, field, i, omitted));
  }
  return list + "]";
}

}  // namespace

JsonLine& JsonLine::Add(std::string_view key, std::string_view text) {
  return AddJson(key, Quoted(text));
}

JsonLine& JsonLine::Add(std::string_view key, uint64_t number) {
  return AddJson(key, absl::StrCat(number));
}

JsonLine& JsonLine::Add(std::string_view key, std::span<const uint32_t> numbers) {
  return AddJson(key, absl::StrCat("[", absl::StrJoin(numbers, ","), "]"));
}

JsonLine& JsonLine::Merge(const Message& message, const Omitted& omitted) {
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (std::ranges::count(omitted, field->name()) > 0) continue;
    AddJson(field->name(), Value(message, field, omitted));
  }
  return *this;
}

JsonLine& JsonLine::AddJson(std::string_view key, std::string_view json) {
  absl::StrAppend(&members_, members_.empty() ? "\"" : ",\"", key, "\":", json);
  return *this;
}

}  // namespace isotrope::cli
