// The command line of isotrope-server.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/log.h"
#include "server/options.h"

namespace isotrope {

struct NewKey {
  std::string name;
  std::string role;
  std::vector<std::string> collections;
};

struct Settings {
  // A flag wins over the environment, and that over the file.
  static absl::StatusOr<Settings> Read(int argc, char** argv);

  ServerOptions server;
  LogLevel log_level = LogLevel::kInfo;
  // What to do instead of serving.
  std::optional<std::string> help;
  std::optional<NewKey> new_key;
};

}  // namespace isotrope
