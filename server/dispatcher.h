#pragma once

#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "lib/api/call.h"
#include "lib/base/pool.h"

namespace isotrope {

// Where a call runs. gRPC's own threads only hand it over.
enum class Lane {
  kQuick,    // On the computing pool, ahead of everything else. It must not block.
  kWrite,    // On a thread that may wait for the disk. No slow read can hold these up.
  kPatient,  // On a thread that may wait for a job, or for long computing in the background.
};

// Runs the handlers of lib/api for gRPC calls. Thread-safe.
class Dispatcher {
 public:
  explicit Dispatcher(Engine& engine);

  // Calls `done` with the handler's status, on the handler's thread.
  void Run(Lane lane, grpc::CallbackServerContext& context,
           absl::AnyInvocable<absl::Status(api::Call)> handler,
           absl::AnyInvocable<void(grpc::Status)> done);

  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Unary(Lane lane, api::Handler<Request, Response>* handler,
                                  grpc::CallbackServerContext* context, const Request* request,
                                  Response* response) {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    Run(
        lane, *context, [=](api::Call call) { return handler(call, *request, *response); },
        [reactor](grpc::Status status) { reactor->Finish(std::move(status)); });
    return reactor;
  }

 private:
  Engine& engine_;
  Pool writers_;
  Pool patient_;
};

}  // namespace isotrope
