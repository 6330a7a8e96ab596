// Pieces of JSON, appended to a string.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

namespace isotrope::cli {

void AppendJsonString(std::string_view text, std::string& json);

// In JSON a line break can only be white space, so leaving them out changes no value.
std::string OnOneLine(std::string_view json);

// The shortest digits that read back as the same number, or null if it is not finite.
void AppendJsonNumber(auto number, std::string& json) {
  if (!std::isfinite(number)) {
    json += "null";
    return;
  }
  std::array<char, 32> digits{};
  json.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace isotrope::cli
