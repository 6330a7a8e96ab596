// What keeps other sites' pages out. A browser lets any page send requests to this machine.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace isotrope {

// A page that rebinds its own name to this server still sends that name as `Host`. So only
// addresses, "localhost" and `names` pass.
absl::Status CheckHost(std::string_view host, std::span<const std::string> names);

// `origin` is empty unless a browser sent the request.
absl::Status CheckOrigin(std::string_view origin, std::string_view host);

// A page can send other types without asking this server first.
absl::Status CheckContentType(std::string_view content_type);

}  // namespace isotrope
