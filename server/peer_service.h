#pragma once

#include <memory>
#include <string>

#include "grpcpp/impl/service_type.h"
#include "lib/service/engine.h"

namespace isotrope {

// Answers the other nodes of `engine`'s cluster, which must send `secret`.
std::unique_ptr<grpc::Service> MakePeerService(Engine& engine, std::string secret);

}  // namespace isotrope
