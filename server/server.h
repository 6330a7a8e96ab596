#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace isotrope {

struct ServerOptions {
  std::filesystem::path data = "isotrope-data";
  std::string listen = "127.0.0.1:50051";  // Port 0 takes any free one.
  size_t threads = 0;                      // These two are as in EngineOptions.
  size_t shards = 1;
};

// The engine behind a gRPC port, with health and reflection.
class Server {
 public:
  // Returns once every collection can serve.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Gives the calls under way a few seconds to end.
  ~Server();

  // HOST:PORT, with the port that was taken.
  const std::string& address() const { return address_; }

 private:
  struct Parts;

  Server(std::unique_ptr<Parts> parts, std::string address);

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace isotrope
