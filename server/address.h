#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace isotrope {

// Where a server listens.
struct Address {
  // From HOST:PORT. `flag` is for the error.
  static absl::StatusOr<Address> Parse(std::string_view flag, std::string_view text);

  std::string ToString() const;
  // Whether only this machine can reach it.
  bool IsLoopback() const;

  std::string host;  // An IPv6 address is without its brackets.
  int port = 0;      // Zero takes any free one.
};

// Whether `host` is an IPv4 or IPv6 address, and so involves no DNS.
bool IsNumericHost(const std::string& host);

absl::Status CannotListen(std::string_view address);

}  // namespace isotrope
