#include "server/dispatcher.h"

#include <string>

#include "lib/service/engine.h"

namespace isotrope {
namespace {

constexpr size_t kWriterThreads = 16;
constexpr size_t kPatientThreads = 32;

}  // namespace

Dispatcher::Dispatcher(Engine& engine)
    : engine_(engine), writers_(kWriterThreads), patient_(kPatientThreads) {}

void Dispatcher::Run(v1::Lane lane, grpc::CallbackServerContext& context,
                     absl::AnyInvocable<absl::Status(api::Call)> handler,
                     absl::AnyInvocable<void(grpc::Status)> done) {
  const bool quick = lane == v1::LANE_QUICK;
  Pool& slow = lane == v1::LANE_WRITE ? writers_ : patient_;
  (quick ? engine_.pool() : slow)
      .Post(
          [this, quick, &context, handler = std::move(handler), done = std::move(done)]() mutable {
            Task task(engine_.pool(), quick ? Priority::kForeground : Priority::kBackground,
                      [&context] { return context.IsCancelled(); });
            absl::Status status = task.Check();
            if (status.ok()) status = handler({engine_, task});
            done({static_cast<grpc::StatusCode>(status.code()), std::string(status.message())});
          });
}

}  // namespace isotrope
