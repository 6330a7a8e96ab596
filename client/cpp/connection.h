#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/cpp/options.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace isotrope {

// A channel to one server, with the rules that every call on it follows. Thread-safe.
class Connection {
 public:
  explicit Connection(ClientOptions options);

  // Why the options cannot be used, if so. Then there is no channel.
  const absl::Status& status() const { return channel_.status(); }
  const std::shared_ptr<grpc::Channel>& channel() const { return *channel_; }

  // Gives a call the API key.
  void Authorize(grpc::ClientContext& context) const;

  // The deadline of a request that starts now.
  std::chrono::system_clock::time_point Deadline() const;

  // Passes the server's own errors on, and names the address in those of the transport.
  absl::Status Explain(const grpc::Status& status, const grpc::ClientContext& context) const;
  absl::Status TooSlow() const;
  absl::Status Unavailable(std::string_view cause) const;

  // Runs `attempt` until it is no longer UNAVAILABLE, or the retries are used up.
  absl::Status Retry(absl::FunctionRef<absl::Status()> attempt) const;

 private:
  ClientOptions options_;
  absl::StatusOr<std::shared_ptr<grpc::Channel>> channel_;
};

}  // namespace isotrope
