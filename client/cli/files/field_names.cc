#include "client/cli/files/field_names.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace isotrope::cli {
namespace {

// For each role, the most usual name first.
constexpr auto kUsualNames = std::to_array<std::pair<std::string_view, Role>>({
    {"id", Role::kId},
    {"_id", Role::kId},
    {"vector", Role::kVector},
    {"embedding", Role::kVector},
    {"embeddings", Role::kVector},
    {"emb", Role::kVector},
    {"vec", Role::kVector},
    {"values", Role::kVector},
    {"text", Role::kText},
    {"page_content", Role::kText},
    {"content", Role::kText},
    {"document", Role::kText},
});

}  // namespace

absl::StatusOr<std::vector<Role>> AssignRoles(std::span<const std::string_view> names) {
  std::vector<Role> roles(names.size(), Role::kPayload);
  for (const auto& [usual, role] : kUsualNames) {
    if (std::ranges::count(roles, role) > 0) continue;
    for (size_t i = 0; i < names.size(); ++i) {
      if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(names[i]), usual)) continue;
      if (std::ranges::count(roles, role) > 0) {
        return absl::InvalidArgumentError(absl::StrCat("two fields are named \"", usual, "\""));
      }
      roles[i] = role;
    }
  }
  return roles;
}

}  // namespace isotrope::cli
