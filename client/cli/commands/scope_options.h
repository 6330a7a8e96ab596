// The options that say which records a command is about, and which of their fields it shows.
#pragma once

#include <string>
#include <vector>

#include "CLI/App.hpp"

namespace isotrope::cli {

void AddTenant(CLI::App& app, auto& request) {
  app.add_option("--tenant", *request.mutable_tenant(),
                 "Whose records, in a collection with tenants")
      ->type_name("NAME");
}

// --filter and --tenant.
void AddScope(CLI::App& app, auto& request) {
  app.add_option_function<std::string>(
         "--filter",
         [&request](const std::string& json) { request.mutable_filter()->set_json(json); },
         R"(Only the records that match, such as '{"year": {"$gte": 2020}}')")
      ->type_name("JSON");
  AddTenant(app, request);
}

void AddPayloadFields(CLI::App& app, auto& request) {
  const auto assign = [&request](const std::vector<std::string>& fields) {
    request.mutable_payload_fields()->Assign(fields.begin(), fields.end());
  };
  app.add_option_function<std::vector<std::string>>("--fields", assign,
                                                    "Give only these fields of each payload")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B,...");
}

CLI::Option* AddIds(CLI::App& app, auto& request) {
  constexpr int kMostIds = 1 << 20;
  const auto assign = [&request](const std::vector<std::string>& ids) {
    request.mutable_ids()->Assign(ids.begin(), ids.end());
  };
  // One value of many words. Given many values, CLI11 would read the id "[a,b]" as a and b.
  return app.add_option_function<std::vector<std::string>>("ID", assign, "One or more record ids")
      ->expected(1)
      ->type_size(1, kMostIds)
      ->allow_extra_args(false);
}

}  // namespace isotrope::cli
