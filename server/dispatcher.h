#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "lib/base/pool.h"
#include "server/methods.h"
#include "server/metrics.h"

namespace isotrope {

// One call, whichever port it came by.
struct Exchange {
  std::string_view transport;
  std::function<bool()> abandoned;
  absl::AnyInvocable<absl::Status(google::protobuf::Message&)> read;
  absl::AnyInvocable<absl::Status(const google::protobuf::Message&)> write;
  // Called once, and last.
  absl::AnyInvocable<void(const absl::Status&)> finish;
};

// Runs the handlers of lib/api. Thread-safe.
class Dispatcher {
 public:
  explicit Dispatcher(Metrics& metrics);

  // Until this, calls are UNAVAILABLE.
  void Open(Engine& engine) { engine_ = &engine; }
  bool ready() const { return engine_ != nullptr; }

  // Never blocks.
  void Run(const Method& method, Exchange exchange);

 private:
  absl::Status Handle(const Method& method, Exchange& exchange);

  Metrics& metrics_;
  std::atomic<Engine*> engine_ = nullptr;
  Pool writers_;
  Pool patient_;
};

}  // namespace isotrope
