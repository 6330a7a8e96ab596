#pragma once

#include <cstdlib>
#include <string>

#include "absl/time/time.h"

namespace isotrope {

// An environment variable's value, unless it is missing or empty.
inline std::string FromEnvironment(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// For a variable that turns a guard on, so that only a clear no turns it off.
inline bool IsNotOff(const std::string& value) {
  return !value.empty() && value != "0" && value != "false" && value != "no" && value != "off";
}

struct ClientOptions {
  // HOST:PORT.
  std::string server = FromEnvironment("ISOTROPE_SERVER", "127.0.0.1:50051");
  // The deadline of each request. Generous, because a promotion may have to build an index.
  absl::Duration timeout = absl::Minutes(5);
  // How often to repeat a call that ends in UNAVAILABLE, if its method is idempotent. The pauses
  // double from about 50 ms up to 2 s, so the default gives up within two seconds.
  int retries = 5;

  // Sent with every call. Beyond loopback it needs TLS, or `allow_plaintext_key`.
  std::string api_key = FromEnvironment("ISOTROPE_API_KEY");
  // Use TLS, and trust the system's roots. Any of the files below turns it on too.
  bool tls = IsNotOff(FromEnvironment("ISOTROPE_TLS"));
  // Trust the certificates in this PEM file instead.
  std::string ca_file = FromEnvironment("ISOTROPE_CA_FILE");
  // This client's certificate and private key, for mutual TLS.
  std::string cert_file = FromEnvironment("ISOTROPE_CERT_FILE");
  std::string key_file = FromEnvironment("ISOTROPE_KEY_FILE");
  // For networks that something else encrypts, such as a service mesh.
  bool allow_plaintext_key = false;

  bool UsesTls() const {
    return tls || !ca_file.empty() || !cert_file.empty() || !key_file.empty();
  }
};

}  // namespace isotrope
