#pragma once

#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "isotrope/v1/options.pb.h"
#include "lib/api/call.h"
#include "lib/base/pool.h"

namespace isotrope {

// Runs the handlers of lib/api for gRPC calls. Thread-safe.
class Dispatcher {
 public:
  explicit Dispatcher(Engine& engine);

  // Calls `done` with the handler's status, on the handler's thread.
  void Run(v1::Lane lane, grpc::CallbackServerContext& context,
           absl::AnyInvocable<absl::Status(api::Call)> handler,
           absl::AnyInvocable<void(grpc::Status)> done);

 private:
  Engine& engine_;
  Pool writers_;
  Pool patient_;
};

}  // namespace isotrope
