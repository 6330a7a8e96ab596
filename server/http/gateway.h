#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/address.h"
#include "server/dispatcher.h"
#include "server/tls.h"

namespace isotrope {

struct GatewayOptions {
  Address address;
  std::vector<std::string> names;  // As in CheckHost().
  TlsFiles tls;
};

// The HTTP port: the API as JSON, the console, health and metrics.
class Gateway {
 public:
  static absl::StatusOr<std::unique_ptr<Gateway>> Start(GatewayOptions options,
                                                        Dispatcher& dispatcher);
  // Waits for the calls under way.
  virtual ~Gateway() = default;

  // With the port that was taken.
  virtual const Address& address() const = 0;
};

}  // namespace isotrope
