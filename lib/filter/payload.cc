#include "lib/filter/payload.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_replace.h"
#include "lib/base/errors.h"
#include "lib/filter/json.h"

namespace isotrope {
namespace {

std::optional<simdjson::dom::element> FieldOf(std::string_view payload, std::string_view field) {
  const auto whole = ParseJson(payload);
  auto found = whole[field];
  if (found.error() != simdjson::SUCCESS) {
    found =
        whole.at_pointer("/" + absl::StrReplaceAll(field, {{"~", "~0"}, {"/", "~1"}, {".", "/"}}));
  }
  simdjson::dom::element value;
  if (std::move(found).get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
  return value;
}

// Builds an object's text.
class Members {
 public:
  void Add(std::string_view key, std::string_view json) {
    absl::StrAppend(&text_, text_.empty() ? "" : ",", JsonString(key), ":", json);
  }
  bool empty() const { return text_.empty(); }
  std::string Object() const { return absl::StrCat("{", text_, "}"); }

 private:
  std::string text_;
};

Members Chosen(simdjson::dom::object object, std::span<const std::string_view> fields) {
  Members chosen;
  for (const auto [key, value] : object) {
    std::vector<std::string_view> inside;
    for (const std::string_view field : fields) {
      if (field.size() > key.size() && field.starts_with(key) && field[key.size()] == '.') {
        inside.push_back(field.substr(key.size() + 1));
      }
    }
    if (std::ranges::count(fields, key) > 0) {
      chosen.Add(key, simdjson::minify(value));
    } else if (!inside.empty() && value.is_object()) {
      const Members nested = Chosen(value.get_object().value_unsafe(), inside);
      if (!nested.empty()) chosen.Add(key, nested.Object());
    }
  }
  return chosen;
}

std::string Merged(std::optional<simdjson::dom::element> target, simdjson::dom::element patch) {
  if (!patch.is_object()) return simdjson::minify(patch);
  const simdjson::dom::object changes = patch.get_object().value_unsafe();
  absl::flat_hash_map<std::string_view, simdjson::dom::element> by_key;
  for (const auto [key, value] : changes) by_key.try_emplace(key, value);

  Members merged;
  absl::flat_hash_set<std::string_view> seen;
  const auto add = [&](std::string_view key, std::optional<simdjson::dom::element> old) {
    if (!seen.insert(key).second) return;
    if (const auto change = by_key.find(key); change != by_key.end()) {
      if (!change->second.is_null()) merged.Add(key, Merged(old, change->second));
    } else if (old) {
      merged.Add(key, simdjson::minify(*old));
    }
  };
  if (target && target->is_object()) {
    const simdjson::dom::object members = target->get_object().value_unsafe();
    for (const auto [key, value] : members) add(key, value);
  }
  for (const auto [key, value] : changes) add(key, std::nullopt);
  return merged.Object();
}

}  // namespace

absl::Status CheckPayload(std::string_view payload) {
  if (payload.empty()) return absl::OkStatus();
  const auto parsed = ParseJson(payload);
  if (parsed.error() == simdjson::DEPTH_ERROR) {
    return Invalid("its payload is nested deeper than the limit of ", kJsonDepth);
  }
  if (parsed.error() != simdjson::SUCCESS) {
    return Invalid("its payload is not valid JSON: ", JsonFault(parsed.error()));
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

std::string PayloadWithOnly(std::string_view payload, std::span<const std::string_view> fields) {
  if (payload.empty()) return "";
  return Chosen(ParseJson(payload).get_object().value_unsafe(), fields).Object();
}

std::string PayloadMerged(std::string_view payload, std::string_view patch) {
  if (patch.empty()) return std::string(payload);
  return Merged(ParseJson(payload.empty() ? "{}" : payload).value_unsafe(),
                ParseJson(patch, 1).value_unsafe());
}

std::string JsonString(std::string_view text) {
  simdjson::builder::string_builder builder(text.size() + 2);
  builder.escape_and_append_with_quotes(text);
  return std::string(builder.view().value());
}

}  // namespace isotrope
