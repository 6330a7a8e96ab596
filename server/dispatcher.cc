#include "server/dispatcher.h"

#include <utility>

#include "lib/base/errors.h"
#include "lib/service/engine.h"

namespace isotrope {
namespace {

constexpr size_t kWriterThreads = 16;
constexpr size_t kPatientThreads = 32;

}  // namespace

Dispatcher::Dispatcher(Metrics& metrics)
    : metrics_(metrics), writers_(kWriterThreads), patient_(kPatientThreads) {}

void Dispatcher::Run(const Method& method, Exchange exchange) {
  if (!ready()) return exchange.finish(absl::UnavailableError("the server is starting"));
  Pool& slow = method.lane() == v1::LANE_WRITE ? writers_ : patient_;
  (method.lane() == v1::LANE_QUICK ? engine_.load()->pool() : slow)
      .Post([this, &method, arrived = absl::Now(), exchange = std::move(exchange)]() mutable {
        const absl::Status status = Handle(method, exchange);
        metrics_.CountCall(method, exchange.transport, status.code(), absl::Now() - arrived);
        exchange.finish(status);
      });
}

absl::Status Dispatcher::Handle(const Method& method, Exchange& exchange) {
  Engine& engine = *engine_;
  const bool quick = method.lane() == v1::LANE_QUICK;
  Task task(engine.pool(), quick ? Priority::kForeground : Priority::kBackground,
            exchange.abandoned);
  ABSL_RETURN_IF_ERROR(task.Check());
  google::protobuf::Arena arena;
  google::protobuf::Message& request = *method.request->New(&arena);
  google::protobuf::Message& response = *method.response->New(&arena);
  ABSL_RETURN_IF_ERROR(exchange.read(request));
  ABSL_RETURN_IF_ERROR(method.handler({engine, task}, request, response));
  return exchange.write(response);
}

}  // namespace isotrope
