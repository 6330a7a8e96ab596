#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "lib/service/engine.h"
#include "lib/store/data_directory.h"
#include "server/options.h"

namespace isotrope {

// An engine on the store that the settings name.
struct OpenedEngine {
  // Checks the settings before it touches the store or the data directory.
  static absl::StatusOr<OpenedEngine> Open(const ServerOptions& options);

  std::unique_ptr<DataDirectory> caches;  // A node's. An embedded store holds its own directory.
  std::unique_ptr<Engine> engine;
  std::string peer_secret;  // Empty in an embedded server.
};

}  // namespace isotrope
