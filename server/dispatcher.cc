#include "server/dispatcher.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"
#include "server/memory_needs.h"
#include "server/permissions.h"

namespace isotrope {
namespace {

using google::protobuf::Message;

constexpr size_t kWriterThreads = 16;
constexpr size_t kPatientThreads = 32;
constexpr size_t kSearcherThreads = 32;
constexpr int kMostSnapshots = 6;

absl::Status NotReady() { return absl::UnavailableError("the server is starting or stopping"); }

// Runs a handler on all that any node has acknowledged.
absl::Status HandleInCluster(const Method& method, api::Call call, const Message& request,
                             Message& response) {
  for (int tries = 1;; ++tries) {
    ABSL_RETURN_IF_ERROR(call.engine.node()->Refresh(NamesIn(request), call.task));
    absl::Status status = method.handler(call, request, response);
    if (!IsOutdated(status)) return status;
    if (tries == kMostSnapshots) return absl::UnavailableError(status.message());
    response.Clear();
    absl::SleepFor(absl::Milliseconds(10 * (tries - 1)));
  }
}

}  // namespace

struct Dispatcher::Admitted {
  CallRecord Record() const {
    return {method,
            exchange.transport,
            exchange.request_id,
            key == nullptr ? std::string_view() : key->name,
            nullptr,
            {},
            absl::Now() - arrived};
  }

  const Method& method;
  Exchange exchange;
  absl::Time arrived = absl::Now();
  KeyPtr key;
  std::optional<Reservation> memory;  // For the request and the reply.
};

Dispatcher::Dispatcher(const Keyring& keys, absl::Duration slow_call)
    : keys_(keys),
      log_(slow_call),
      writers_(kWriterThreads, Priority::kBackground),
      patient_(kPatientThreads, Priority::kBackground) {}

void Dispatcher::Open(Engine& engine, size_t queue) {
  lanes_.emplace_back("quick", engine.node() ? searchers_.emplace(kSearcherThreads) : engine.pool(),
                      queue);
  lanes_.emplace_back("write", writers_, queue);
  lanes_.emplace_back("patient", patient_, queue);
  engine_ = &engine;
}

absl::Status Dispatcher::Readiness() const {
  if (!ready()) return NotReady();
  const Node* node = engine_.load()->node();
  return node != nullptr ? node->CheckNotCutOff() : absl::OkStatus();
}

void Dispatcher::Drain(absl::Time deadline) {
  draining_ = true;
  while (std::ranges::any_of(lanes_, &Lane::in_flight)) {
    abandoning_ = absl::Now() >= deadline;
    absl::SleepFor(absl::Milliseconds(2));
  }
}

void Dispatcher::Run(const Method& method, Exchange exchange) {
  auto call = std::make_unique<Admitted>(method, std::move(exchange));
  if (const absl::Status refusal = Admit(*call); !refusal.ok()) {
    Record(call->Record(), refusal);
    call->memory.reset();
    return call->exchange.finish(refusal);
  }
  LaneOf(method).pool().Post([this, call = std::move(call)]() mutable { Serve(std::move(call)); });
}

absl::Status Dispatcher::Admit(Admitted& call) {
  ABSL_ASSIGN_OR_RETURN(call.key, keys_.Authenticate(call.exchange.authorization));
  ABSL_RETURN_IF_ERROR(CheckRole(*call.key, call.method));
  if (!ready()) return NotReady();
  call.memory.emplace(engine_.load()->memory(), NeedOf(call.method));
  ABSL_RETURN_IF_ERROR(call.exchange.receive(*call.memory));
  if (!ready()) return NotReady();  // An upload can take long.
  call.arrived = absl::Now();
  return LaneOf(call.method).Enter(call.exchange.deadline - call.arrived);
}

void Dispatcher::Serve(std::unique_ptr<Admitted> call) {
  const absl::Time started = absl::Now();
  absl::Status status;
  {
    google::protobuf::Arena arena;
    Message& request = *call->method.request->New(&arena);
    status = Handle(*call, request, *call->method.response->New(&arena));
    if (absl::IsCancelled(status) && abandoning_) status = NotReady();
    if (absl::IsCancelled(status) && absl::Now() >= call->exchange.deadline) {
      status = absl::DeadlineExceededError("the call's deadline passed");
    }
    CallRecord record = call->Record();
    record.request = &request;
    record.waited = started - call->arrived;
    Record(record, status);
  }
  call->memory.reset();
  LaneOf(call->method).Leave(absl::Now() - started);
  call->exchange.finish(status);
}

absl::Status Dispatcher::Handle(Admitted& call, Message& request, Message& response) {
  Engine& engine = *engine_;
  Exchange& exchange = call.exchange;
  const bool quick = call.method.lane() == v1::LANE_QUICK;
  Task task(engine.pool(), quick ? Priority::kForeground : Priority::kBackground, [&] {
    return abandoning_ || absl::Now() >= exchange.deadline || exchange.abandoned();
  });
  ABSL_RETURN_IF_ERROR(task.Check());
  ABSL_RETURN_IF_ERROR(exchange.parse(*call.memory, request));
  ABSL_RETURN_IF_ERROR(CheckCollections(*call.key, call.method, request));
  SignRequest(*call.key, request);

  const api::Call context{engine, task};
  Reservation growth(engine.memory(), Need::kLasting);
  ABSL_RETURN_IF_ERROR(growth.Add(BytesToKeep(context, request), "this change"));
  ABSL_RETURN_IF_ERROR(call.memory->Add(BytesToAnswer(context, request), "the reply"));
  ABSL_RETURN_IF_ERROR(engine.node() ? HandleInCluster(call.method, context, request, response)
                                     : call.method.handler(context, request, response));

  HideOthers(*call.key, response);
  metrics_.CountQueries(engine, request, response);
  return exchange.write(response);
}

void Dispatcher::Record(const CallRecord& call, const absl::Status& status) {
  metrics_.CountCall(call, status.code());
  log_.Add(call, status);
}

std::string Dispatcher::ScrapeMetrics() {
  Engine* engine = engine_;
  return metrics_.Scrape(ready(), engine, engine == nullptr ? nullptr : &lanes_);
}

}  // namespace isotrope
