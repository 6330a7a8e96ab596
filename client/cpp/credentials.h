#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cpp/options.h"

namespace grpc {
class ChannelCredentials;
}

namespace isotrope {

// Whether HOST:PORT can only be this machine.
bool IsLoopback(std::string_view address);

// Fails if a file cannot be used, or if the API key would leave this machine unencrypted.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(
    const ClientOptions& options);

}  // namespace isotrope
