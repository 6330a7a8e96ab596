#include "client/cli/files/field_names.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/errors.h"

namespace isotrope::cli {
namespace {

using NamedRole = std::pair<std::string_view, Role>;

// For each role, the most usual name first.
constexpr auto kUsualNames = std::to_array<NamedRole>({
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
    {"payload", Role::kPayload},
    {"__index_level_0__", Role::kIndex},
    {"Unnamed: 0", Role::kIndex},
});

// The names to look for, in order of precedence.
std::vector<NamedRole> WantedNames(const FieldNames& chosen) {
  std::vector<NamedRole> wanted;
  std::vector<NamedRole> usual(kUsualNames.begin(), kUsualNames.end());
  const auto choose = [&](const std::optional<std::string>& name, Role role) {
    if (!name) return;
    if (!name->empty()) wanted.emplace_back(*name, role);
    std::erase_if(usual, [&](const NamedRole& other) { return other.second == role; });
  };
  choose(chosen.id, Role::kId);
  choose(chosen.vector, Role::kVector);
  choose(chosen.text, Role::kText);
  choose(chosen.payload, Role::kPayload);
  for (const std::string& name : chosen.skipped) wanted.emplace_back(name, Role::kSkipped);
  wanted.insert(wanted.end(), usual.begin(), usual.end());
  return wanted;
}

void AssignRange(std::span<const std::string> names, std::string_view range, Roles& roles) {
  const std::pair<std::string_view, std::string_view> ends = absl::StrSplit(range, ':');
  const auto position = [&](std::string_view end) -> size_t {
    const auto named = [&](const std::string& name) { return SameName(name, end); };
    return std::ranges::find_if(names, named) - names.begin();
  };
  const size_t last = position(ends.second);
  if (ends.second.empty() || last == names.size()) return;
  for (size_t i = position(ends.first); i <= last; ++i) {
    if (roles.of_field[i] == Role::kPayloadMember) roles.of_field[i] = Role::kVector;
  }
}

}  // namespace

bool Roles::has(Role role) const { return std::ranges::count(of_field, role) > 0; }

bool SameName(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(a), absl::StripAsciiWhitespace(b));
}

std::vector<std::string_view> UsualNames(Role role) {
  std::vector<std::string_view> names;
  for (const auto& [name, its_role] : kUsualNames) {
    if (its_role == role) names.push_back(name);
  }
  return names;
}

Role RoleOf(std::string_view name, const FieldNames& chosen) {
  for (const auto& [wanted, role] : WantedNames(chosen)) {
    if (SameName(name, wanted)) return role;
  }
  return Role::kPayloadMember;
}

absl::StatusOr<Roles> AssignRoles(std::span<const std::string> names, const FieldNames& chosen) {
  Roles roles{.of_field = std::vector(names.size(), Role::kPayloadMember)};
  for (const auto& [wanted, role] : WantedNames(chosen)) {
    const bool single = role != Role::kSkipped;
    if (single && roles.has(role)) continue;
    for (size_t i = 0; i < names.size(); ++i) {
      if (roles.of_field[i] != Role::kPayloadMember || !SameName(names[i], wanted)) continue;
      if (single && roles.has(role)) return Invalid("two fields are named ", Quoted(wanted));
      roles.of_field[i] = role;
    }
  }
  if (chosen.vector && !roles.has(Role::kVector)) AssignRange(names, *chosen.vector, roles);
  for (size_t i = 0; i < names.size(); ++i) {
    if (roles.of_field[i] == Role::kVector) roles.vector_fields.push_back(i);
  }
  return roles;
}

absl::StatusOr<std::vector<size_t>> FindNumberedFields(std::span<const std::string> names,
                                                       const Roles& roles) {
  using Family = std::multimap<size_t, size_t>;  // From the number in a name to its field.
  std::map<std::string, Family> families;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string_view name = absl::StripSuffix(names[i], "]");
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    size_t number = 0;
    if (roles.of_field[i] == Role::kPayloadMember &&
        absl::SimpleAtoi(name.substr(digits), &number)) {
      families[absl::AsciiStrToLower(name.substr(0, digits))].emplace(number, i);
    }
  }
  std::erase_if(families, [](const auto& named) {
    return named.second.size() < 2 || named.second.begin()->first > 1;
  });
  std::vector<size_t> fields;
  if (families.empty()) return fields;

  const auto size = [](const auto& named) { return named.second.size(); };
  const Family& largest = std::ranges::max_element(families, {}, size)->second;
  if (std::ranges::count(families, largest.size(), size) > 1) {
    return Invalid("several runs of columns could be the vector; give --vector-field FIRST:LAST");
  }
  for (const auto& [number, field] : largest) {
    if (number != largest.begin()->first + fields.size()) {
      return Invalid("the vector's columns go from ", Quoted(names[fields.back()]), " to ",
                     Quoted(names[field]), "; if that is right, give --vector-field FIRST:LAST");
    }
    fields.push_back(field);
  }
  return fields;
}

}  // namespace isotrope::cli
