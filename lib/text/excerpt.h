#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace isotrope {

// The whole characters of a UTF-8 text that fit in `bytes`.
inline std::string_view Excerpt(std::string_view text, size_t bytes) {
  size_t end = std::min(text.size(), bytes);
  while (end > 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;
  return text.substr(0, end);
}

}  // namespace isotrope
