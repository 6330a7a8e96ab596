#pragma once

#include <span>
#include <string_view>

namespace isotrope {

// In a collection with tenants, a record is stored under the id "TENANT/ID".
inline constexpr char kTenantSeparator = '/';

// A record whose bytes belong to someone else: a request, the store or a segment.
struct RecordView {
  std::string_view id;
  std::span<const float> vector;
  std::string_view text;
  std::string_view payload;
};

}  // namespace isotrope
