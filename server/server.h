#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace isotrope {

struct ServerOptions {
  std::filesystem::path data = "isotrope-data";
  std::string listen = "127.0.0.1:50051";  // Port 0 takes any free one.
  std::string http;                        // Empty: no HTTP.
  std::vector<std::string> http_names;
  size_t threads = 0;  // These two are as in EngineOptions.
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
  const std::string& address() const;
  const std::string& http_address() const;

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace isotrope
