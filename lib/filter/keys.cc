#include "lib/filter/keys.h"

#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/filter/json.h"

namespace isotrope {
namespace {

using simdjson::dom::element;
using KeyVisitor = absl::FunctionRef<void(std::string)>;

constexpr uint64_t kSignBit = uint64_t{1} << 63;

std::string BigEndian(uint64_t value, int bytes) {
  std::string out(bytes, 0);
  for (int i = bytes; i-- > 0; value >>= 8) out[i] = static_cast<char>(value);
  return out;
}

// The nearest double, and then what a 64-bit integer exceeds it by, which is within 1,024.
std::string RoundedKey(double nearest, int excess) {
  const auto bits = std::bit_cast<uint64_t>(nearest == 0 ? 0.0 : nearest);
  return "n" + BigEndian((bits & kSignBit) != 0 ? ~bits : bits | kSignBit, 8) +
         BigEndian(excess + 0x8000, 2);
}

void VisitValue(element value, KeyVisitor visit) {
  using Type = simdjson::dom::element_type;
  switch (value.type()) {
    case Type::NULL_VALUE:
      return;
    case Type::BOOL:
      return visit(FlagKey(value.get_bool().value_unsafe()));
    case Type::INT64:
      return visit(IntegerKey(value.get_int64().value_unsafe()));
    case Type::UINT64:
      return visit(IntegerKey(value.get_uint64().value_unsafe()));
    case Type::DOUBLE:
      return visit(NumberKey(value.get_double().value_unsafe()));
    case Type::STRING: {
      const std::string_view text = value.get_string().value_unsafe();
      if (const auto time = ParseInstant(text)) visit(TimeKey(*time));
      return visit(TextKey(text));
    }
    default:
      if (simdjson::dom::array items; value.get(items) == simdjson::SUCCESS) {
        for (const element item : items) VisitValue(item, visit);
      }
      return visit("o");
  }
}

// A key may itself hold dots, and the longest that is there wins.
void VisitField(element parent, std::string_view field, KeyVisitor visit) {
  if (simdjson::dom::array items; parent.get(items) == simdjson::SUCCESS) {
    for (const element item : items) VisitField(item, field, visit);
    return;
  }
  element child;
  if (parent[field].get(child) == simdjson::SUCCESS) return VisitValue(child, visit);
  for (size_t dot = field.rfind('.'); dot != 0 && dot != std::string_view::npos;
       dot = field.rfind('.', dot - 1)) {
    if (parent[field.substr(0, dot)].get(child) == simdjson::SUCCESS) {
      return VisitField(child, field.substr(dot + 1), visit);
    }
  }
}

}  // namespace

std::string FlagKey(bool flag) { return flag ? "b1" : "b0"; }

std::string TextKey(std::string_view text) { return absl::StrCat("s", text); }

std::string TimeKey(absl::Time time) {
  const int64_t seconds = absl::ToUnixSeconds(time);
  return "t" + BigEndian(static_cast<uint64_t>(seconds) ^ kSignBit, 8) +
         BigEndian(absl::ToInt64Nanoseconds(time - absl::FromUnixSeconds(seconds)), 4);
}

std::string IntegerKey(absl::int128 integer) {
  const auto nearest = static_cast<double>(integer);
  return RoundedKey(nearest, static_cast<int>(integer - absl::int128(nearest)));
}

std::string NumberKey(double number) { return RoundedKey(number, 0); }

std::optional<absl::Time> ParseInstant(std::string_view text) {
  constexpr size_t kDateBytes = 10;
  if (text.size() < kDateBytes || text.size() > 64 || !absl::ascii_isdigit(text[0]) ||
      text[4] != '-' || text[7] != '-') {
    return std::nullopt;
  }
  std::string spelled(absl::StripSuffix(text, " UTC"));
  if (spelled.size() > kDateBytes && spelled[kDateBytes] == ' ') spelled[kDateBytes] = 'T';
  for (const char* format : {"%Y-%m-%d%ET%H:%M:%E*S %Ez", "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d",
                             "%Y-%m-%d%ET%H:%M %Ez", "%Y-%m-%d%ET%H:%M"}) {
    if (absl::Time time; absl::ParseTime(format, spelled, &time, nullptr)) return time;
  }
  return std::nullopt;
}

void ForEachKey(std::string_view payload, std::string_view field, KeyVisitor visit) {
  if (!payload.empty()) VisitField(ParseJson(payload).value_unsafe(), field, visit);
}

}  // namespace isotrope
