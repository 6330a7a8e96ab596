#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace isotrope::cli {

// The part of a record that a file's field supplies.
enum class Role : uint8_t { kId, kVector, kText, kPayload };

// Gives each of a row's fields a role by its name, in any letter case. Where several could supply
// one part, such as `id` and `_id`, the more usual name does and the others are payload.
// InvalidArgument if the same name claims a part twice.
absl::StatusOr<std::vector<Role>> AssignRoles(std::span<const std::string_view> names);

}  // namespace isotrope::cli
