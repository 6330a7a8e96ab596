#include "lib/service/payload.h"

#include "absl/strings/str_replace.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"
#include "simdjson.h"

namespace isotrope {
namespace {

// The result is valid until this thread's next call.
simdjson::simdjson_result<simdjson::dom::element> ParsePayload(std::string_view payload) {
  thread_local simdjson::dom::parser parser = [] {
    simdjson::dom::parser shallow;
    std::ignore = shallow.allocate(1024, limits::kPayloadDepth + 1);
    return shallow;
  }();
  return parser.parse(payload.data(), payload.size());
}

std::optional<simdjson::dom::element> FieldOf(std::string_view payload, std::string_view field) {
  const auto whole = ParsePayload(payload);
  auto found = whole[field];
  if (found.error() != simdjson::SUCCESS) {
    found =
        whole.at_pointer("/" + absl::StrReplaceAll(field, {{"~", "~0"}, {"/", "~1"}, {".", "/"}}));
  }
  simdjson::dom::element value;
  if (std::move(found).get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
  return value;
}

}  // namespace

absl::Status CheckPayload(std::string_view payload) {
  if (payload.empty()) return absl::OkStatus();
  const auto parsed = ParsePayload(payload);
  if (parsed.error() == simdjson::DEPTH_ERROR) {
    return Invalid("its payload is nested deeper than the limit of ", limits::kPayloadDepth);
  }
  if (parsed.error() != simdjson::SUCCESS) {
    return Invalid("its payload is not valid JSON: ", simdjson::error_message(parsed.error()));
  }
  return parsed.is_object() ? absl::OkStatus() : Invalid("its payload must be a JSON object");
}

std::optional<std::string> PayloadField(std::string_view payload, std::string_view field) {
  const auto value = FieldOf(payload, field);
  if (!value) return std::nullopt;
  return simdjson::minify(*value);
}

std::optional<std::string> PayloadName(std::string_view payload, std::string_view field) {
  const auto value = FieldOf(payload, field);
  if (!value) return std::nullopt;
  if (value->is_string()) return std::string(value->get_string().value_unsafe());
  return simdjson::minify(*value);
}

}  // namespace isotrope
