// Payload values as keys: strings whose byte order is the values' order. The first byte is the
// type, so every test of a field is a set of ranges of keys.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "absl/time/time.h"

namespace isotrope {

// The keys from `low` up to, but without, `high`.
struct KeyRange {
  static KeyRange Only(const std::string& key) { return {key, key + '\0'}; }
  // Every key of the same type.
  static KeyRange TypeOf(std::string_view key) {
    return {{key.front()}, {static_cast<char>(key.front() + 1)}};
  }
  static KeyRange Everything() { return {"", "~"}; }
  bool contains(std::string_view key) const { return low <= key && key < high; }

  std::string low;
  std::string high;
};

std::string FlagKey(bool flag);
std::string TextKey(std::string_view text);
std::string TimeKey(absl::Time time);
// Integers and doubles share one exact order: 2^53 + 1 lies above 9007199254740992.0.
std::string IntegerKey(absl::int128 integer);
std::string NumberKey(double number);

// Takes "2024-05-01" and "2024-05-01T12:00:00.5+02:00", also with a space for the T, without the
// seconds, and with " UTC" or nothing for the zone.
std::optional<absl::Time> ParseInstant(std::string_view text);

// Gives a key for the field's value, or for each element of an array, and two for text that is also
// a time. An object or an array has a key that only Everything() holds, and null has none.
void ForEachKey(std::string_view payload, std::string_view field,
                absl::FunctionRef<void(std::string)> visit);

}  // namespace isotrope
