#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/service/cluster.h"

namespace grpc {
class ChannelCredentials;
}

namespace isotrope {

inline constexpr std::string_view kPeerHeader = "x-isotrope-peer";

// A gRPC target for one shard's entry of --peers: a name with a port, or addresses joined by '+'.
// InvalidArgument: it is neither.
absl::StatusOr<std::string> PeerTarget(std::string_view entry);

// One channel for each shard's target. gRPC finds its replicas and takes them in turn.
std::shared_ptr<Peers> ConnectToPeers(std::span<const std::string> targets,
                                      const std::shared_ptr<grpc::ChannelCredentials>& credentials,
                                      std::string secret);

}  // namespace isotrope
