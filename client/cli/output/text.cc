#include "client/cli/output/text.h"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cwchar>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace isotrope::cli {
namespace {

constexpr size_t kLineWidth = 80;

struct Character {
  std::string_view bytes;
  int width;  // Negative if it must not be printed.
};

bool ReordersText(wchar_t code) {
  return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

Character TakeCharacter(std::string_view& text) {
  // Records are UTF-8, whatever the user's locale is.
  [[maybe_unused]] static const char* const locale = std::setlocale(LC_CTYPE, "C.UTF-8");
  wchar_t code = 0;
  std::mbstate_t state{};
  const size_t length = std::mbrtowc(&code, text.data(), text.size(), &state);
  const bool valid = length > 0 && length <= text.size();
  const Character character{.bytes = text.substr(0, valid ? length : 1),
                            .width = valid && !ReordersText(code) ? wcwidth(code) : -1};
  text.remove_prefix(character.bytes.size());
  return character;
}

}  // namespace

std::string Printable(std::string_view text, size_t max_width) {
  std::string printable;
  for (size_t width = 0; !text.empty();) {
    const Character next = TakeCharacter(text);
    const std::string shown =
        next.width < 0 ? absl::CHexEscape(next.bytes) : std::string(next.bytes);
    width += next.width < 0 ? shown.size() : next.width;
    if (width + (text.empty() ? 0 : 1) > max_width) return printable + "…";
    printable += shown;
  }
  return printable;
}

size_t Width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += std::max(TakeCharacter(text).width, 0);
  return width;
}

std::string Wrap(std::string_view paragraph) {
  const std::string printable = Printable(paragraph);
  std::string lines;
  size_t width = 0;
  for (const std::string_view word : absl::StrSplit(printable, ' ', absl::SkipEmpty())) {
    if (width > 0) {
      const bool fits = width + 1 + Width(word) <= kLineWidth;
      lines += fits ? ' ' : '\n';
      width = fits ? width + 1 : 0;
    }
    lines += word;
    width += Width(word);
  }
  return lines + '\n';
}

std::string Repeat(std::string_view text, size_t times) {
  std::string repeated;
  for (size_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

std::string Grouped(uint64_t number) {
  std::string digits = absl::StrCat(number);
  for (auto end = std::ssize(digits) - 3; end > 0; end -= 3) digits.insert(end, ",");
  return digits;
}

std::string Counted(uint64_t count, std::string_view noun) {
  return absl::StrCat(Grouped(count), " ", noun, count == 1 ? "" : "s");
}

std::string Fixed(double number, int decimals) { return absl::StrFormat("%.*f", decimals, number); }

std::string Rounded(double number) {
  if (number >= 100 && number < 1e9) return Grouped(std::llround(number));
  return absl::StrFormat("%.3g", number);
}

std::string Percent(double share) { return Rounded(100 * share) + "%"; }

std::string ShortEnumName(std::string_view type, std::string_view value) {
  // In the value, each of the type's words is followed by an underscore.
  const auto words = std::ranges::count_if(type, absl::ascii_isupper);
  return absl::AsciiStrToLower(value.substr(type.size() + words));
}

}  // namespace isotrope::cli
