#pragma once

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"

struct ssl_ctx_st;

namespace grpc {
class ServerCredentials;
}

namespace isotrope {

// PEM files. Both ports use the same ones.
struct TlsFiles {
  bool enabled() const { return !cert.empty(); }

  // Sets up an OpenSSL context. InvalidArgument: names the file that cannot be used, and why.
  absl::Status Configure(ssl_ctx_st* context) const;
  // Plain text unless enabled().
  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> GrpcCredentials() const;

  std::filesystem::path cert;  // The server's certificate, and then any intermediate ones.
  std::filesystem::path key;
  std::filesystem::path client_ca;  // If given, clients need a certificate that it signed.
};

}  // namespace isotrope
