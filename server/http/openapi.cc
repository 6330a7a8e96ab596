#include "server/http/openapi.h"

#include <string_view>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/descriptor.pb.h"
#include "nlohmann/json.hpp"
#include "server/http/json.h"
#include "server/keys.h"
#include "server/methods.h"

namespace isotrope {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Json = nlohmann::json;

constexpr char kDescriptors[] =
#include "descriptors.inc"
    ;

std::string CommentOn(const auto& descriptor) {
  google::protobuf::SourceLocation location;
  CHECK(descriptor.GetSourceLocation(&location));
  return absl::StrReplaceAll(absl::StripAsciiWhitespace(location.leading_comments), {{"\n ", " "}});
}

Json Reference(std::string_view schema) {
  return {{"$ref", absl::StrCat("#/components/schemas/", schema)}};
}

Json ArrayOf(const Json& items) { return {{"type", "array"}, {"items", items}}; }

Json Body(std::string_view description, const Json& schema) {
  return {{"description", description}, {"content", {{"application/json", {{"schema", schema}}}}}};
}

Json EnumSchema(const google::protobuf::EnumDescriptor& type) {
  Json schema = {{"type", "string"}};
  std::string description = CommentOn(type) + "\n";
  for (int i = 0; i < type.value_count(); ++i) {
    schema["enum"].push_back(type.value(i)->name());
    absl::StrAppend(&description, "\n- `", type.value(i)->name(), "`: ", CommentOn(*type.value(i)));
  }
  schema["description"] = description;
  return schema;
}

Json MessageSchema(const Descriptor& type, Json& schemas);

Json ElementSchema(const FieldDescriptor& field, Json& schemas) {
  switch (FormOf(field)) {
    case JsonForm::kVector:
      return ArrayOf({{"type", "number"}, {"format", "float"}});
    case JsonForm::kFilter:
    case JsonForm::kPayload:
      return {{"type", "object"}, {"additionalProperties", true}};
    case JsonForm::kWellKnown:
      return {{"type", "string"},
              {"format", field.message_type()->name() == "Timestamp" ? "date-time" : "protobuf"}};
    case JsonForm::kUsual:
      break;
  }
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return {{"type", "boolean"}};
    case FieldDescriptor::CPPTYPE_INT32:
    case FieldDescriptor::CPPTYPE_UINT32:
      return {{"type", "integer"}, {"format", field.cpp_type_name()}};
    case FieldDescriptor::CPPTYPE_INT64:
    case FieldDescriptor::CPPTYPE_UINT64:
      return {{"type", Json::array({"string", "integer"})}, {"format", field.cpp_type_name()}};
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return {{"type", "number"}, {"format", field.cpp_type_name()}};
    case FieldDescriptor::CPPTYPE_STRING:
      if (field.type() == FieldDescriptor::TYPE_STRING) return {{"type", "string"}};
      return {{"type", "string"}, {"contentEncoding", "base64"}};
    case FieldDescriptor::CPPTYPE_ENUM:
      schemas[field.enum_type()->name()] = EnumSchema(*field.enum_type());
      return Reference(field.enum_type()->name());
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return MessageSchema(*field.message_type(), schemas);
}

// Adds the type and those that it uses to `schemas`, and returns a reference to it.
Json MessageSchema(const Descriptor& type, Json& schemas) {
  if (schemas.contains(type.name())) return Reference(type.name());
  Json& schema = schemas[type.name()];
  schema = {{"type", "object"}, {"description", CommentOn(type)}, {"additionalProperties", false}};
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const Json element = ElementSchema(field, schemas);
    Json& property = schema["properties"][field.name()];
    property = field.is_repeated() ? ArrayOf(element) : element;
    property["description"] = CommentOn(field);
  }
  return Reference(type.name());
}

Json Operation(const google::protobuf::MethodDescriptor& method, v1::Role role, Json& schemas) {
  return {{"operationId", method.name()},
          {"tags", Json::array({method.service()->name()})},
          {"description", CommentOn(method)},
          {"x-role", RoleName(role)},
          {"requestBody", Body("The request.", MessageSchema(*method.input_type(), schemas))},
          {"responses",
           {{"200", Body("The reply.", MessageSchema(*method.output_type(), schemas))},
            {"default", Body("Why the call failed.", Reference("Error"))}}}};
}

std::string Describe() {
  google::protobuf::FileDescriptorSet files;
  CHECK(files.ParseFromString(std::string_view(kDescriptors, sizeof kDescriptors - 1)));
  google::protobuf::DescriptorPool commented;
  for (const auto& file : files.file()) CHECK(commented.BuildFile(file) != nullptr);

  Json document = Json::parse(R"({
    "openapi": "3.1.0",
    "info": {
      "title": "Isotrope",
      "description": "Vector search on whitened embeddings, with scores in standard deviations."
    },
    "security": [{}, {"key": []}],
    "components": {
      "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
      "schemas": {
        "Error": {
          "type": "object",
          "required": ["code", "message"],
          "properties": {
            "code": {"type": "string", "description": "A gRPC status, such as NOT_FOUND."},
            "message": {"type": "string", "description": "The cause."}
          }
        }
      }
    }
  })");
  document["info"]["version"] = ISOTROPE_VERSION;
  for (const Method& method : Methods()) {
    document["paths"][absl::StrCat("/v1/", method.name())]["post"] =
        Operation(*commented.FindMethodByName(method.descriptor->full_name()), method.role(),
                  document["components"]["schemas"]);
  }
  return document.dump(1);
}

}  // namespace

const std::string& OpenApiDocument() {
  static const std::string document = Describe();
  return document;
}

}  // namespace isotrope
