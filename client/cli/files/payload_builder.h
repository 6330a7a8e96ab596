#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/files/field_source.h"

namespace isotrope::cli {

// Gathers one row's fields into a payload, keeping JSON as it was written.
class PayloadBuilder {
 public:
  // Leaves out a missing value. `name` must last until Finish.
  void AddMember(std::string_view name, const FieldValue& value);

  // Takes the members of an object, which a table may hold as text. False for any other value.
  bool AddObject(const FieldValue& value);

  // Empty if nothing was added. InvalidArgument for a payload that the server would refuse.
  absl::StatusOr<std::string> Finish() &&;

 private:
  struct Member {
    std::string_view name;
    size_t start;  // Of its value in `members_`.
    size_t end;
  };

  std::string object_;
  std::string members_;
  std::vector<Member> added_;
};

// InvalidArgument if the server would refuse it.
absl::Status CheckTenantName(std::string_view tenant);

// A payload's top-level field as a tenant's name. Empty if it has none, and InvalidArgument if the
// server would refuse it.
absl::StatusOr<std::string> TenantOf(std::string_view payload, std::string_view field);

}  // namespace isotrope::cli
