#include "server/address.h"

#include <arpa/inet.h>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "lib/base/errors.h"

namespace isotrope {

absl::StatusOr<Address> Address::Parse(std::string_view flag, std::string_view text) {
  const size_t colon = text.rfind(':');
  Address address;
  if (colon == std::string_view::npos || colon == 0 ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > 65535) {
    return Invalid(flag, " takes HOST:PORT, got ", Quoted(text));
  }
  address.host = absl::StripSuffix(absl::StripPrefix(text.substr(0, colon), "["), "]");
  return address;
}

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? absl::StrCat(host, ":", port)
                                             : absl::StrCat("[", host, "]:", port);
}

bool Address::IsLoopback() const {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && IsNumericHost(host));
}

bool IsNumericHost(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

absl::Status CannotListen(std::string_view address) {
  return absl::UnavailableError(absl::StrCat("cannot listen on ", address,
                                             ": the port is in use, or the host is not this one"));
}

}  // namespace isotrope
