#include "client/cli/files/nested_text.h"

#include <vector>

#include "absl/strings/str_split.h"
#include "client/cli/files/field_names.h"
#include "lib/filter/json.h"
#include "simdjson.h"

namespace isotrope::cli {
namespace {

using MaybeElement = simdjson::simdjson_result<simdjson::dom::element>;

MaybeElement ParseField(const FieldValue& value) {
  return ParseJson(value.text.value_or(value.json));
}

MaybeElement MemberNamed(const MaybeElement& parent, std::string_view name) {
  simdjson::dom::object object;
  if (parent.get(object) != simdjson::SUCCESS) return simdjson::NO_SUCH_FIELD;
  for (auto [key, value] : object) {
    if (SameName(key, name)) return simdjson::dom::element(value);
  }
  return simdjson::NO_SUCH_FIELD;
}

std::optional<std::string> StringIn(const MaybeElement& element) {
  std::string_view text;
  if (element.get(text) != simdjson::SUCCESS) return std::nullopt;
  return std::string(text);
}

}  // namespace

std::optional<std::string> TextAt(const FieldValue& object, std::string_view path) {
  MaybeElement element = ParseField(object);
  for (const std::string_view name : absl::StrSplit(path, '.')) {
    element = MemberNamed(element, name);
  }
  return StringIn(element);
}

std::optional<std::string> UsualTextIn(const FieldValue& object) {
  static const std::vector<std::string_view> kNames = UsualNames(Role::kText);
  const MaybeElement parsed = ParseField(object);
  for (const std::string_view name : kNames) {
    if (auto text = StringIn(MemberNamed(parsed, name))) return text;
  }
  const std::optional<std::string> node = StringIn(MemberNamed(parsed, "_node_content"));
  return node ? TextAt({.text = *node}, "text") : std::nullopt;
}

}  // namespace isotrope::cli
