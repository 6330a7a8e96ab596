// The one parser of payloads and filters.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>

#include "simdjson.h"

namespace isotrope {

inline constexpr size_t kJsonDepth = 64;

// The result is valid until this thread's next call with the same `slot`, which is 0 or 1.
inline simdjson::simdjson_result<simdjson::dom::element> ParseJson(std::string_view json,
                                                                   int slot = 0) {
  thread_local simdjson::dom::parser parsers[2];
  simdjson::dom::parser& parser = parsers[slot];
  if (parser.max_depth() != kJsonDepth + 1) std::ignore = parser.allocate(1024, kJsonDepth + 1);
  return parser.parse(json.data(), json.size());
}

// simdjson's own words for a syntax error are about its internals.
inline const char* JsonFault(simdjson::error_code error) {
  return error == simdjson::TAPE_ERROR
             ? "look for a key without double quotes, or a missing or extra comma or bracket"
             : simdjson::error_message(error);
}

}  // namespace isotrope
