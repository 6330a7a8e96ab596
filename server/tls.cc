#include "server/tls.h"

#include <array>
#include <string>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "grpcpp/security/credentials.h"
#include "grpcpp/security/server_credentials.h"
#include "lib/base/errors.h"
#include "server/read_file.h"

namespace isotrope {
namespace {

absl::Status Unusable(const std::filesystem::path& file, std::string_view wanted) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  ABSL_RETURN_IF_ERROR(ReadFile(file).status());
  return Invalid(file.string(), " is not ", wanted, " in PEM: ", reason ? reason : "unreadable");
}

}  // namespace

absl::Status TlsFiles::Configure(SSL_CTX* context) const {
  // Or OpenSSL would ask the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(context, cert.c_str()) != 1) {
    return Unusable(cert, "a certificate");
  }
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return Unusable(key, "the certificate's unencrypted private key");
  }
  if (client_ca.empty()) return absl::OkStatus();
  if (SSL_CTX_load_verify_file(context, client_ca.c_str()) != 1) {
    return Unusable(client_ca, "a certificate");
  }
  SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(client_ca.c_str()));
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without one, OpenSSL fails every client that resumes a session, as browsers do.
  constexpr std::array<unsigned char, 1> kSessionContext = {1};
  SSL_CTX_set_session_id_context(context, kSessionContext.data(), kSessionContext.size());
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TlsFiles::GrpcCredentials() const {
  if (!enabled()) return grpc::InsecureServerCredentials();
  // Given bad files, gRPC would only say that it cannot listen.
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> trial(SSL_CTX_new(TLS_server_method()),
                                                           SSL_CTX_free);
  ABSL_RETURN_IF_ERROR(Configure(trial.get()));

  grpc::SslServerCredentialsOptions options;
  auto& identity = options.pem_key_cert_pairs.emplace_back();
  ABSL_ASSIGN_OR_RETURN(identity.private_key, ReadFile(key));
  ABSL_ASSIGN_OR_RETURN(identity.cert_chain, ReadFile(cert));
  if (!client_ca.empty()) {
    ABSL_ASSIGN_OR_RETURN(options.pem_root_certs, ReadFile(client_ca));
    options.client_certificate_request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(options);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TlsFiles::PeerCredentials() const {
  if (!enabled()) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions options;
  ABSL_ASSIGN_OR_RETURN(options.pem_private_key, ReadFile(key));
  ABSL_ASSIGN_OR_RETURN(options.pem_cert_chain, ReadFile(cert));
  if (const auto& signer = peer_ca.empty() ? client_ca : peer_ca; !signer.empty()) {
    ABSL_ASSIGN_OR_RETURN(options.pem_root_certs, ReadFile(signer));
  }
  return grpc::SslCredentials(options);
}

}  // namespace isotrope
