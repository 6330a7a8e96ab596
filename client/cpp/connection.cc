#include "client/cpp/connection.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "grpcpp/channel.h"
#include "grpcpp/create_channel.h"

namespace isotrope {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(50);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

bool IsLoopback(std::string_view address) {
  const std::string_view host = address.substr(0, address.rfind(':'));
  return host.starts_with("127.") || host == "localhost" || host == "[::1]";
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  // Some replies cannot be split, such as an exported matrix.
  arguments.SetMaxReceiveMessageSize(-1);
  // By default gRPC would not dial again before most of our retries are over.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  // Despite its name, this is the time allowed for connecting.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 2000);
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

Connection::Connection(ClientOptions options)
    : options_(std::move(options)), channel_(OpenChannel(options_.server)) {}

std::chrono::system_clock::time_point Connection::Deadline() const {
  return absl::ToChronoTime(absl::Now() + options_.timeout);
}

absl::Status Connection::Explain(const grpc::Status& status) const {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (code == absl::StatusCode::kDeadlineExceeded) {
    return absl::DeadlineExceededError(absl::StrCat("the server at ", options_.server,
                                                    " did not answer within ",
                                                    absl::FormatDuration(options_.timeout)));
  }
  if (code == absl::StatusCode::kUnavailable) {
    return absl::UnavailableError(absl::StrCat("the server at ", options_.server,
                                               " is unavailable: ", status.error_message()));
  }
  // The server always gives a cause, but gRPC gives none when it cannot parse a request.
  if (!status.ok() && status.error_message().empty()) {
    return {code, absl::StrCat("the server at ", options_.server,
                               " could not read the request; is all its text UTF-8?")};
  }
  return {code, status.error_message()};
}

absl::Status Connection::Retry(absl::FunctionRef<absl::Status()> attempt) const {
  absl::Status status = attempt();
  absl::Duration pause = kFirstPause;
  for (int retry = 0; retry < options_.retries && absl::IsUnavailable(status); ++retry) {
    // Jitter keeps the clients of a restarted server from all returning at once.
    absl::SleepFor(pause * absl::Uniform(absl::BitGen(), 0.75, 1.0));
    pause = std::min(2 * pause, kLongestPause);
    status = attempt();
  }
  return status;
}

}  // namespace isotrope
