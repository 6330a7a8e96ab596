#pragma once

#include <span>
#include <string_view>

namespace isotrope {

// A record whose bytes belong to someone else: a request, the store or a segment.
struct RecordView {
  std::string_view id;
  std::span<const float> vector;
  std::string_view text;
  std::string_view payload;
};

}  // namespace isotrope
