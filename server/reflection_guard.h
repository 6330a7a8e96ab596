#pragma once

#include <memory>
#include <string_view>

#include "grpcpp/server_context.h"
#include "grpcpp/support/server_interceptor.h"
#include "server/keys.h"

namespace isotrope {

// The value of one of a call's headers, or "".
std::string_view MetadataOf(const grpc::ServerContextBase& context, std::string_view name);

// Reflection is gRPC's own service, and does not pass the dispatcher. This makes it need a key.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> GuardReflection(
    const Keyring& keys);

}  // namespace isotrope
