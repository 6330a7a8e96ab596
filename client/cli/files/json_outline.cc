#include "client/cli/files/json_outline.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/cli/files/text_input.h"

namespace isotrope::cli {

size_t JsonValueLength(std::string_view text) {
  if (text.find_first_of("\"[{") != 0) return FindAny(text, 0, ",]} \t\r\n");
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; (at = FindAny(text, at, in_string ? "\"\\" : "\"[]{}")) < text.size(); ++at) {
    switch (text[at]) {
      case '\\':
        ++at;
        break;
      case '"':
        in_string = !in_string;
        break;
      case '[':
      case '{':
        ++depth;
        break;
      default:
        --depth;
    }
    if (depth == 0 && !in_string) return at + 1;
  }
  return kUnfinished;
}

std::string_view InsideList(std::string_view value) {
  return value.starts_with('[') ? absl::StripLeadingAsciiWhitespace(value.substr(1)) : "";
}

std::string_view JsonOutline::operator[](std::string_view key) const {
  const auto member = std::ranges::find(members, key, &JsonMember::key);
  return member == members.end() ? "" : member->value;
}

JsonOutline OutlineJson(std::string_view text) {
  std::string_view rest = text;
  const auto take = [&](std::string_view mark) {
    rest = absl::StripLeadingAsciiWhitespace(rest);
    return absl::ConsumePrefix(&rest, mark);
  };
  const auto take_value = [&] {
    rest = absl::StripLeadingAsciiWhitespace(rest);
    const std::string_view value = rest.substr(0, JsonValueLength(rest));
    rest.remove_prefix(value.size());
    return value;
  };
  JsonOutline outline;
  for (bool more = take("{") || take(","); more; more = take(",")) {
    std::string_view key = take_value();
    if (!absl::ConsumePrefix(&key, "\"") || !absl::ConsumeSuffix(&key, "\"") || !take(":")) break;
    outline.members.push_back({key, take_value()});
  }
  if (take("}")) outline.length = text.size() - rest.size();
  return outline;
}

}  // namespace isotrope::cli
