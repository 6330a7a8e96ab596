#include "client/cpp/credentials.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <string>

#include <arpa/inet.h>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "grpcpp/security/credentials.h"

namespace isotrope {
namespace {

// "" for no path. Given the wrong kind of file, gRPC would only say that it cannot connect.
absl::StatusOr<std::string> ReadPem(const std::string& path, std::string_view kind) {
  if (path.empty()) return "";
  std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, path);
  std::string pem = (std::ostringstream() << file.rdbuf()).str();
  if (absl::StrContains(pem, absl::StrCat(kind, "-----"))) return pem;
  return absl::InvalidArgumentError(
      absl::StrCat(path, " holds no ", absl::AsciiStrToLower(kind), " in PEM"));
}

}  // namespace

bool IsLoopback(std::string_view address) {
  const std::string host(address.substr(0, address.rfind(':')));
  in_addr numeric{};
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &numeric) == 1);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(
    const ClientOptions& options) {
  if (!std::ranges::all_of(options.api_key, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("the API key has a space, or a character that is not ASCII");
  }
  if (!options.UsesTls()) {
    if (options.api_key.empty() || options.allow_plaintext_key || IsLoopback(options.server)) {
      return grpc::InsecureChannelCredentials();
    }
    return absl::FailedPreconditionError(
        absl::StrCat("the API key would travel to ", options.server,
                     " unencrypted; set ISOTROPE_TLS=1 or ISOTROPE_CA_FILE, or, if something else "
                     "protects the network, --allow-plaintext-key"));
  }
  if (options.cert_file.empty() != options.key_file.empty()) {
    return absl::InvalidArgumentError(
        "a client certificate needs both ISOTROPE_CERT_FILE and ISOTROPE_KEY_FILE");
  }
  grpc::SslCredentialsOptions pems;
  ABSL_ASSIGN_OR_RETURN(pems.pem_root_certs, ReadPem(options.ca_file, "CERTIFICATE"));
  ABSL_ASSIGN_OR_RETURN(pems.pem_cert_chain, ReadPem(options.cert_file, "CERTIFICATE"));
  ABSL_ASSIGN_OR_RETURN(pems.pem_private_key, ReadPem(options.key_file, "PRIVATE KEY"));
  return grpc::SslCredentials(pems);
}

}  // namespace isotrope
