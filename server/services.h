#pragma once

#include <memory>
#include <vector>

#include "grpcpp/impl/service_type.h"
#include "server/dispatcher.h"

namespace isotrope {

// Every service of proto/isotrope/v1.
std::vector<std::unique_ptr<grpc::Service>> MakeServices(Dispatcher& dispatcher);

}  // namespace isotrope
