// Payloads are JSON objects kept as text, so nothing about them is rounded or reordered.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace isotrope {

// Accepts "" for no payload. InvalidArgument: not a JSON object, or nested too deeply.
absl::Status CheckPayload(std::string_view payload);

// The value of a field, as compact JSON; "a.b" is b inside a. Absent if it is missing or null.
std::optional<std::string> PayloadField(std::string_view payload, std::string_view field);

// The same, but a string is without its quotes, so that 7 and "7" are one name.
std::optional<std::string> PayloadName(std::string_view payload, std::string_view field);

}  // namespace isotrope
