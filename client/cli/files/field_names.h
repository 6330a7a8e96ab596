// Which of a file's fields or columns supplies which part of a record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace isotrope::cli {

// The user's choice. A part left unset is found by its usual names, and "" means that no field
// supplies it.
struct FieldNames {
  std::optional<std::string> id;
  std::optional<std::string> vector;   // One field, or FIRST:LAST for a column for each dimension.
  std::optional<std::string> text;     // May lead into an object, as in metadata.text.
  std::optional<std::string> payload;  // An object whose members become the payload's.
  std::vector<std::string> skipped;
};

enum class Role : uint8_t {
  kId,
  kVector,
  kText,
  kPayload,
  kPayloadMember,
  kIndex,  // The unnamed first column that pandas and R write.
  kSkipped,
};

struct Roles {
  bool has(Role role) const;

  std::vector<Role> of_field;
  std::vector<size_t> vector_fields;  // One that holds a list, or one for each dimension, in order.
};

// Names match in any letter case.
bool SameName(std::string_view a, std::string_view b);

// The most usual first.
std::vector<std::string_view> UsualNames(Role role);

// The role that a field of this name would have on its own.
Role RoleOf(std::string_view name, const FieldNames& chosen);

// Where several fields could supply one part, such as `id` and `_id`, the more usual name does and
// the others are payload. InvalidArgument if the same name claims a part twice.
absl::StatusOr<Roles> AssignRoles(std::span<const std::string> names, const FieldNames& chosen);

// The largest family of payload members that count from 0 or 1, such as dim_0, dim_1 and dim_2, in
// that order. Empty if there is none. InvalidArgument if it has a gap, or a rival of its size.
absl::StatusOr<std::vector<size_t>> FindNumberedFields(std::span<const std::string> names,
                                                       const Roles& roles);

}  // namespace isotrope::cli
