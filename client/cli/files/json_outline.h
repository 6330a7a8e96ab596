// Where JSON values start and end. simdjson needs a whole document in memory, so these cut a large
// one into rows for it. They check little, and need text that FindAny can search.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace isotrope::cli {

inline constexpr size_t kUnfinished = std::string_view::npos;

// Of the value that starts `text`, or kUnfinished.
size_t JsonValueLength(std::string_view text);

// What follows the opening bracket of a list and any space. Empty for any other value.
std::string_view InsideList(std::string_view value);

struct JsonMember {
  std::string_view key;    // As written, without its quotes.
  std::string_view value;  // Cut off where the text ends.
};

struct JsonOutline {
  // Empty if there is none.
  std::string_view operator[](std::string_view key) const;

  std::vector<JsonMember> members;
  size_t length = kUnfinished;
};

// The members of the object that starts `text`, or of the rest of one, from a comma or its end.
JsonOutline OutlineJson(std::string_view text);

}  // namespace isotrope::cli
