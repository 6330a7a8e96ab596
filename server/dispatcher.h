#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/base/pool.h"
#include "lib/service/memory_budget.h"
#include "server/call_log.h"
#include "server/keys.h"
#include "server/lane.h"
#include "server/methods.h"
#include "server/metrics.h"

namespace isotrope {

// One call, whichever port it came by. Its steps run in this order, until one fails.
struct Exchange {
  std::string_view transport;
  std::string authorization;
  std::string request_id;
  absl::Time deadline = absl::InfiniteFuture();
  std::function<bool()> abandoned;

  // Takes in the request's bytes, on the thread that called Run(), once the key has passed.
  absl::AnyInvocable<absl::Status(Reservation&)> receive;
  // These two run on the lane's thread.
  absl::AnyInvocable<absl::Status(Reservation&, google::protobuf::Message&)> parse;
  absl::AnyInvocable<absl::Status(const google::protobuf::Message&)> write;
  // Called once, whatever happens.
  absl::AnyInvocable<void(const absl::Status&)> finish;
};

// The one way from the ports to the handlers of lib/api. It checks keys, bounds queues and memory,
// and counts and logs what happened. Thread-safe.
class Dispatcher {
 public:
  Dispatcher(const Keyring& keys, absl::Duration slow_call);

  // Calls are UNAVAILABLE before Open() and from Drain() on. `queue` is for each lane.
  void Open(Engine& engine, size_t queue);
  // Returns when the calls under way have ended. At `deadline` they are abandoned.
  void Drain(absl::Time deadline);
  bool ready() const { return engine_ != nullptr && !draining_; }
  // Why it should be sent no calls, if it should not.
  absl::Status Readiness() const;

  void Run(const Method& method, Exchange exchange);

  const Keyring& keys() const { return keys_; }
  // In Prometheus's text format.
  std::string ScrapeMetrics();

 private:
  struct Admitted;

  absl::Status Admit(Admitted& call);
  void Serve(std::unique_ptr<Admitted> call);
  absl::Status Handle(Admitted& call, google::protobuf::Message& request,
                      google::protobuf::Message& response);
  void Record(const CallRecord& call, const absl::Status& status);
  Lane& LaneOf(const Method& method) { return lanes_[method.lane() - v1::LANE_QUICK]; }

  const Keyring& keys_;
  Metrics metrics_;
  CallLog log_;
  std::deque<Lane> lanes_;  // Filled before engine_ is set.
  std::atomic<Engine*> engine_ = nullptr;
  std::atomic<bool> draining_ = false;
  std::atomic<bool> abandoning_ = false;
  Pool writers_;
  Pool patient_;
  std::optional<Pool> searchers_;  // In a cluster, where a search waits for other nodes.
};

}  // namespace isotrope
