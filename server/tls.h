#pragma once

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"

struct ssl_ctx_st;

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace isotrope {

// PEM files. Both ports use the same ones.
struct TlsFiles {
  bool enabled() const { return !cert.empty(); }

  // Sets up an OpenSSL context. InvalidArgument: names the file that cannot be used, and why.
  absl::Status Configure(ssl_ctx_st* context) const;
  // Plain text unless enabled().
  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> GrpcCredentials() const;
  // For calling other nodes, to which this one shows the same certificate.
  absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> PeerCredentials() const;

  std::filesystem::path cert;  // The server's certificate, and then any intermediate ones.
  std::filesystem::path key;
  std::filesystem::path client_ca;  // If given, clients need a certificate that it signed.
  std::filesystem::path
      peer_ca;  // Signed the other nodes'. By default, `client_ca` or the system's.
};

}  // namespace isotrope
