#include "server/peer_channels.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/synchronization/notification.h"
#include "grpcpp/create_channel.h"
#include "isotrope/peer/v1/peer_service.grpc.pb.h"
#include "lib/base/errors.h"
#include "server/address.h"

namespace isotrope {
namespace {

constexpr absl::Duration kTimeBetweenChecks = absl::Milliseconds(20);
// A node that does not answer a ping within twice this is taken for dead.
constexpr int kPeerPingMilliseconds = 1000;

class PeerCall final : public Peers::Call, grpc::ClientReadReactor<wire::AskResponse> {
 public:
  PeerCall(wire::PeerService::Stub& stub, const wire::AskRequest& question,
           const std::string& secret) {
    context_.AddMetadata(std::string(kPeerHeader), secret);
    stub.async()->Ask(&context_, &question, this);
    StartRead(&piece_);
    StartCall();
  }

  ~PeerCall() override {
    if (!done_.HasBeenNotified()) context_.TryCancel();
    done_.WaitForNotification();
  }

  absl::StatusOr<std::vector<wire::AskResponse>> Await(const Task& task) override {
    while (!done_.WaitForNotificationWithTimeout(kTimeBetweenChecks)) {
      ABSL_RETURN_IF_ERROR(task.Check());
    }
    if (status_.ok() && !pieces_.empty()) return std::move(pieces_);
    const auto code = static_cast<absl::StatusCode>(status_.error_code());
    // A node that stops cancels its calls, and an embedded server has no such service.
    if (status_.ok() || code == absl::StatusCode::kCancelled) {
      return absl::UnavailableError("its node stopped");
    }
    if (code == absl::StatusCode::kUnimplemented || code == absl::StatusCode::kUnauthenticated) {
      return Unmet("its address in --peers is that of a server on another store");
    }
    return absl::Status(code, status_.error_message());
  }

 private:
  void OnReadDone(bool ok) override {
    if (!ok) return;
    pieces_.push_back(std::exchange(piece_, {}));
    StartRead(&piece_);
  }

  void OnDone(const grpc::Status& status) override {
    status_ = status;
    done_.Notify();
  }

  grpc::ClientContext context_;
  wire::AskResponse piece_;
  std::vector<wire::AskResponse> pieces_;
  grpc::Status status_;
  absl::Notification done_;
};

class PeerChannels final : public Peers {
 public:
  PeerChannels(std::span<const std::string> targets,
               const std::shared_ptr<grpc::ChannelCredentials>& credentials, std::string secret)
      : secret_(std::move(secret)) {
    grpc::ChannelArguments arguments;
    arguments.SetLoadBalancingPolicyName("round_robin");  // The default sticks to one replica.
    arguments.SetMaxReceiveMessageSize(-1);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    // The defaults would take minutes to notice that a replica has gone, or has come back.
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPeerPingMilliseconds);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 2 * kPeerPingMilliseconds);
    arguments.SetInt("grpc.http2.ping_timeout_ms", 2 * kPeerPingMilliseconds);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
    arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 2 * kPeerPingMilliseconds);  // A timeout.
    arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
    arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
    for (const std::string& target : targets) {
      channels_.push_back(grpc::CreateCustomChannel(target, credentials, arguments));
      stubs_.push_back(wire::PeerService::NewStub(channels_.back()));
    }
  }

  std::unique_ptr<Call> Ask(uint32_t shard, const wire::AskRequest& question) override {
    return std::make_unique<PeerCall>(*stubs_[shard], question, secret_);
  }

  bool IsDown(uint32_t shard) override {
    return channels_[shard]->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_TRANSIENT_FAILURE;
  }

  bool empty() const override { return channels_.empty(); }

 private:
  const std::string secret_;
  std::vector<std::shared_ptr<grpc::Channel>> channels_;
  std::vector<std::unique_ptr<wire::PeerService::Stub>> stubs_;
};

}  // namespace

absl::StatusOr<std::string> PeerTarget(std::string_view entry) {
  const std::vector<std::string_view> replicas = absl::StrSplit(entry, '+');
  for (const std::string_view replica : replicas) {
    ABSL_RETURN_IF_ERROR(Address::Parse("--peers", replica).status());
  }
  if (replicas.size() == 1) return absl::StrCat("dns:///", entry);
  const bool six = entry.starts_with('[');
  if (entry.find_first_not_of(six ? "0123456789abcdefABCDEF[]:.+" : "0123456789.:+") !=
      std::string_view::npos) {
    return Invalid("--peers ", entry, ": only IP addresses of one family can be joined by '+'; ",
                   "give a name that resolves to all of the shard's replicas");
  }
  return absl::StrCat(six ? "ipv6:" : "ipv4:", absl::StrReplaceAll(entry, {{"+", ","}}));
}

std::shared_ptr<Peers> ConnectToPeers(std::span<const std::string> targets,
                                      const std::shared_ptr<grpc::ChannelCredentials>& credentials,
                                      std::string secret) {
  return std::make_shared<PeerChannels>(targets, credentials, std::move(secret));
}

}  // namespace isotrope
