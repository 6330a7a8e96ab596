#include "server/http/guards.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/base/errors.h"
#include "server/address.h"

namespace isotrope {

absl::Status CheckHost(std::string_view host, std::span<const std::string> names) {
  const char end = absl::ConsumePrefix(&host, "[") ? ']' : ':';
  const std::string name(host.substr(0, host.find(end)));
  const auto is = [&](std::string_view known) { return absl::EqualsIgnoreCase(name, known); };
  if (IsNumericHost(name) || is("localhost") || std::ranges::any_of(names, is)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat("this server is not called ", Quoted(name),
                                                  "; if it is, say so by --http-names"));
}

absl::Status CheckOrigin(std::string_view origin, std::string_view host) {
  // Either scheme, since a proxy in front may add TLS.
  if (origin.empty() || absl::EqualsIgnoreCase(origin, absl::StrCat("http://", host)) ||
      absl::EqualsIgnoreCase(origin, absl::StrCat("https://", host))) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      absl::StrCat("pages of another origin, ", Quoted(origin), ", may not call this server"));
}

absl::Status CheckContentType(std::string_view content_type) {
  const std::string_view type = content_type.substr(0, content_type.find(';'));
  if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(type), "application/json")) {
    return absl::OkStatus();
  }
  return Invalid("Content-Type must be application/json, got ", Quoted(content_type));
}

}  // namespace isotrope
