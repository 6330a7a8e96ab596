#include "client/cli/files/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/base/errors.h"

namespace isotrope::cli {
namespace {

constexpr size_t kExcerptBytes = 40;
constexpr std::string_view kOpeningBrackets = "[{(";
constexpr std::string_view kClosingBrackets = "]})";

// Straight to float, because rounding twice can miss the float that the digits were written from.
template <class Real>
std::optional<Real> ParseWhole(std::string_view text) {
  Real number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// A double only where a float is out of range, at either end.
std::optional<double> ParseNumber(std::string_view text) {
  if (const auto number = ParseWhole<float>(text)) return *number;
  if (text.size() > 64) return std::nullopt;
  if (text.starts_with("np.float") && absl::ConsumeSuffix(&text, ")")) {
    text.remove_prefix(text.find('(') + 1);
  }
  std::string plain = absl::StrReplaceAll(absl::StripPrefix(text, "+"), {{"−", "-"}});
  if (!plain.ends_with(',')) std::ranges::replace(plain, ',', '.');
  if (const auto number = ParseWhole<float>(plain)) return *number;
  return ParseWhole<double>(plain);
}

// What repr() puts around a list in NumPy and PyTorch.
std::string_view WithoutConstructor(std::string_view text) {
  if (!absl::ConsumePrefix(&text, "array(") && !absl::ConsumePrefix(&text, "tensor(")) return text;
  return text.substr(0, text.rfind(']') + 1);
}

}  // namespace

bool IsInteger(std::string_view text) {
  absl::ConsumePrefix(&text, "-");
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

bool IsNumber(std::string_view text) { return ParseNumber(text).has_value(); }

bool IsFraction(std::string_view text) { return !IsInteger(text) && IsNumber(text); }

bool IsNumberList(std::string_view text) {
  if (IsNumber(text)) return false;
  text = WithoutConstructor(text);
  const bool bracketed = text.find_first_of(kOpeningBrackets) == 0;
  if (bracketed) text.remove_prefix(1);
  // Two numbers tell it from prose such as "[1] Smith" or "3 ways to ...".
  for (int i = 0; i < 2; ++i) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(",; \r\n")));
    std::string_view token = text.substr(0, text.find_first_of(",; \r\n]}"));
    text.remove_prefix(token.size());
    if (!IsNumber(token) && !(absl::ConsumeSuffix(&token, ")") && IsNumber(token))) return false;
  }
  return bracketed || text.find_first_not_of("0123456789.eE+-,; \r\n") == std::string_view::npos;
}

absl::Status AppendNumber(std::string_view text, std::vector<float>& vector) {
  const std::optional<double> number = ParseNumber(text);
  if (number && std::isfinite(static_cast<float>(*number))) {
    vector.push_back(static_cast<float>(*number));
    return absl::OkStatus();
  }
  if (text == "...") {
    return Invalid("the vector was cut short with \"...\" when it was printed; save it as a list");
  }
  if (text.empty()) return Invalid("vector[", vector.size(), "] is missing");
  return Invalid("vector[", vector.size(), "] is ",
                 number && std::isfinite(*number) ? "too large for float32" : "not a finite number",
                 ": ", text.substr(0, kExcerptBytes));
}

absl::Status AppendNumberList(std::string_view text, std::vector<float>& vector) {
  std::string_view rest = WithoutConstructor(absl::StripAsciiWhitespace(text));
  if (rest.find_first_of(kOpeningBrackets) == 0) {
    if (rest.back() != kClosingBrackets[kOpeningBrackets.find(rest.front())]) {
      return Invalid("the vector has no closing bracket after ", rest.size(), " characters");
    }
    rest = rest.substr(1, rest.size() - 2);
  }
  const char separator = absl::StrContains(rest, ';')   ? ';'
                         : absl::StrContains(rest, ',') ? ','
                                                        : ' ';
  while (!(rest = absl::StripLeadingAsciiWhitespace(rest)).empty()) {
    // Nearly every number is plain and ends at a separator, which then needs no search.
    float number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    size_t length = end - rest.data();
    if (error == std::errc() && length < rest.size() && *end == separator &&
        std::isfinite(number)) {
      vector.push_back(number);
    } else {
      length = std::min(separator == ' ' ? rest.find_first_of(" \t\r\n") : rest.find(separator),
                        rest.size());
      const std::string_view token = absl::StripTrailingAsciiWhitespace(rest.substr(0, length));
      ABSL_RETURN_IF_ERROR(
          AppendNumber(absl::StripSuffix(absl::StripPrefix(token, "\""), "\""), vector));
    }
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  return absl::OkStatus();
}

}  // namespace isotrope::cli
