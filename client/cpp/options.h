#pragma once

#include <cstdlib>
#include <string>

#include "absl/time/time.h"

namespace isotrope {

// $ISOTROPE_SERVER, or else the address where a server listens by default.
inline std::string DefaultServer() {
  const char* address = std::getenv("ISOTROPE_SERVER");
  return address != nullptr && *address != '\0' ? address : "127.0.0.1:50051";
}

struct ClientOptions {
  // HOST:PORT.
  std::string server = DefaultServer();
  // The deadline of each request. Generous, because a promotion may have to build an index.
  absl::Duration timeout = absl::Minutes(5);
  // How often to repeat a call that ends in UNAVAILABLE, if its method is idempotent. The pauses
  // double from about 50 ms up to 2 s, so the default gives up within two seconds.
  int retries = 5;
};

}  // namespace isotrope
