// Payloads are JSON objects kept as text, so nothing about them is rounded or reordered.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace isotrope {

// Accepts "" for no payload. InvalidArgument: not a JSON object, or nested too deeply.
absl::Status CheckPayload(std::string_view payload);

// The functions below take payloads that have passed that check.

// The value of a field, as compact JSON; "a.b" is b inside a. Absent if it is missing or null.
std::optional<std::string> PayloadField(std::string_view payload, std::string_view field);

// The same, but a string is without its quotes, so that 7 and "7" are one name.
std::optional<std::string> PayloadName(std::string_view payload, std::string_view field);

// The payload with only these fields, each in its place.
std::string PayloadWithOnly(std::string_view payload, std::span<const std::string_view> fields);

// The payload after a JSON merge patch (RFC 7396).
std::string PayloadMerged(std::string_view payload, std::string_view patch);

// `text` as a JSON string.
std::string JsonString(std::string_view text);

}  // namespace isotrope
