#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/options.h"

namespace isotrope {

// The engine behind a gRPC port, with health and reflection, and an HTTP port if one is asked for.
class Server {
 public:
  // Returns once every collection can serve. The HTTP port answers health checks before that.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Refuses new calls, and gives those under way `drain_seconds` to end.
  ~Server();

  // HOST:PORT, with the port that was taken.
  const std::string& address() const;
  // Empty without an HTTP port.
  const std::string& http_address() const;

  // Takes up any change of the keys file, and logs it.
  void ReloadKeys();

  // A line for each collection that started without some of what it stored.
  void LogDamage() const;

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace isotrope
