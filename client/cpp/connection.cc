#include "client/cpp/connection.h"

#include <algorithm>
#include <utility>

#include "absl/random/random.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cpp/credentials.h"
#include "grpcpp/channel.h"
#include "grpcpp/client_context.h"
#include "grpcpp/create_channel.h"

namespace isotrope {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(50);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const ClientOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(options));
  grpc::ChannelArguments arguments;
  // Some replies cannot be split, such as an exported matrix.
  arguments.SetMaxReceiveMessageSize(-1);
  // By default gRPC would not dial again before most of our retries are over.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  // Despite its name, this is the time allowed for connecting.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 2000);
  // Or all clients in a process share one connection, where a search waits behind a bulk load.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (IsLoopback(options.server)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(options.server, credentials, arguments);
}

}  // namespace

Connection::Connection(ClientOptions options) : options_(std::move(options)) {
  absl::StripAsciiWhitespace(&options_.api_key);  // It is often read from a file.
  channel_ = OpenChannel(options_);
}

void Connection::Authorize(grpc::ClientContext& context) const {
  if (!options_.api_key.empty()) context.AddMetadata("authorization", "Bearer " + options_.api_key);
}

std::chrono::system_clock::time_point Connection::Deadline() const {
  return absl::ToChronoTime(absl::Now() + options_.timeout);
}

absl::Status Connection::Explain(const grpc::Status& status,
                                 const grpc::ClientContext& context) const {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (code == absl::StatusCode::kDeadlineExceeded) return TooSlow();
  // A server that answers adds this trailer, and its message says what failed: maybe another node.
  const bool answered = context.GetServerTrailingMetadata().contains("x-request-id");
  if (code == absl::StatusCode::kUnavailable && !answered) {
    // That is all that a server says when it wants TLS, or a certificate.
    const bool hung_up = absl::StrContains(status.error_message(), "failed to connect") &&
                         !absl::StrContains(status.error_message(), "refused");
    const char* hint = options_.UsesTls()
                           ? "; check the certificates of both sides"
                           : "; if it serves TLS, set ISOTROPE_CA_FILE or ISOTROPE_TLS=1";
    return Unavailable(absl::StrCat(status.error_message(), hung_up ? hint : ""));
  }
  // The server always gives a cause, but gRPC gives none when it cannot parse a request.
  if (!status.ok() && status.error_message().empty()) {
    return {code, absl::StrCat("the server at ", options_.server,
                               " could not read the request; is all its text UTF-8?")};
  }
  return {code, status.error_message()};
}

absl::Status Connection::TooSlow() const {
  return absl::DeadlineExceededError(absl::StrCat("the server at ", options_.server,
                                                  " did not answer within ",
                                                  absl::FormatDuration(options_.timeout)));
}

absl::Status Connection::Unavailable(std::string_view cause) const {
  return absl::UnavailableError(
      absl::StrCat("the server at ", options_.server, " is unavailable: ", cause));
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
