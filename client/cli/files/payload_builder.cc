#include "client/cli/files/payload_builder.h"

#include <utility>

#include "absl/strings/match.h"
#include "client/cli/files/json_text.h"
#include "lib/base/errors.h"
#include "lib/filter/json.h"
#include "simdjson.h"

namespace isotrope::cli {
namespace {

constexpr size_t kLongestTenant = 256;

absl::Status CheckJson(std::string_view json) {
  switch (ParseJson(json).error()) {
    case simdjson::SUCCESS:
      return absl::OkStatus();
    case simdjson::UTF8_ERROR:
      return Invalid("not UTF-8; save the file as UTF-8");
    case simdjson::BIGINT_ERROR:
      return Invalid("an integer needs more than 64 bits; write it as a string");
    case simdjson::DEPTH_ERROR:
      return Invalid("nested deeper than the limit of ", kJsonDepth);
    default:
      return Invalid("not valid JSON: ", json.substr(0, 40));
  }
}

}  // namespace

void PayloadBuilder::AddMember(std::string_view name, const FieldValue& value) {
  if (!value.text && value.json.empty()) return;
  if (!members_.empty()) members_ += ',';
  AppendJsonString(name, members_);
  members_ += ':';
  const size_t start = members_.size();
  members_ += value.json;
  if (value.json.empty()) AppendJsonString(*value.text, members_);
  added_.push_back({name, start, members_.size()});
}

bool PayloadBuilder::AddObject(const FieldValue& value) {
  const std::string_view json = value.json.empty() ? value.text.value_or("") : value.json;
  if (!ParseJson(json).is_object()) return false;
  object_ = json;
  return true;
}

absl::StatusOr<std::string> PayloadBuilder::Finish() && {
  if (added_.empty()) return std::move(object_);
  std::string payload = "{";
  if (!object_.empty()) {
    const simdjson::dom::object object = ParseJson(object_).get_object().value();
    for (const Member& member : added_) {
      if (object[member.name].error() != simdjson::SUCCESS) continue;
      return Invalid(Quoted(member.name), " is both a field and a member of the payload; drop the ",
                     "field with --skip-field, or keep both with --payload-field ''");
    }
    if (object.size() > 0) payload = object_.substr(0, object_.rfind('}')) + ',';
  }
  absl::StrAppend(&payload, members_, "}");
  const absl::Status status = CheckJson(payload);
  if (status.ok()) return payload;
  for (const auto& [name, start, end] : added_) {
    ABSL_RETURN_IF_ERROR(
        About(CheckJson(members_.substr(start, end - start)), "the field ", Quoted(name)));
  }
  return About(status, "the payload");
}

absl::Status CheckTenantName(std::string_view tenant) {
  if (!tenant.empty() && tenant.size() <= kLongestTenant && !absl::StrContains(tenant, '/')) {
    return absl::OkStatus();
  }
  return Invalid("a tenant has 1 to ", kLongestTenant, " bytes and no '/', unlike ",
                 Quoted(tenant));
}

absl::StatusOr<std::string> TenantOf(std::string_view payload, std::string_view field) {
  simdjson::dom::element value;
  if (ParseJson(payload)[field].get(value) != simdjson::SUCCESS) return "";
  if (value.is_int64() || value.is_uint64()) return simdjson::minify(value);
  if (!value.is_string()) {
    return Invalid("the tenant in ", Quoted(field), " must be a string or an integer");
  }
  ABSL_RETURN_IF_ERROR(CheckTenantName(value.get_string().value()));
  return std::string(value.get_string().value());
}

}  // namespace isotrope::cli
