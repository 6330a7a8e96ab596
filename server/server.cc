#include "server/server.h"

#include <malloc.h>

#include <chrono>
#include <utility>

#include "absl/strings/numbers.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"
#include "lib/service/limits.h"
#include "lib/store/sqlite_store.h"
#include "server/services.h"

namespace isotrope {
namespace {

constexpr std::chrono::seconds kDrainTime{5};

absl::StatusOr<std::string> HostOf(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > 65535) {
    return Invalid("--listen takes HOST:PORT, got ", Quoted(address));
  }
  return address.substr(0, colon);
}

}  // namespace

struct Server::Parts {
  std::unique_ptr<Engine> engine;
  Dispatcher dispatcher{*engine};
  std::vector<std::unique_ptr<grpc::Service>> services = MakeServices(dispatcher);
  std::unique_ptr<grpc::Server> grpc;
};

Server::Server(std::unique_ptr<Parts> parts, std::string address)
    : parts_(std::move(parts)), address_(std::move(address)) {}

Server::~Server() { parts_->grpc->Shutdown(std::chrono::system_clock::now() + kDrainTime); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const std::string host, HostOf(options.listen));
  // By default each batch's buffers go back to the kernel, and the next one faults them in again.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  ABSL_ASSIGN_OR_RETURN(auto store, OpenSqliteStore(options.data));
  ABSL_ASSIGN_OR_RETURN(
      auto engine, Engine::Open(std::move(store),
                                {options.threads, options.shards, Cache(options.data / "cache")}));
  auto parts = std::make_unique<Parts>(std::move(engine));

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
  // By default a second server could share the port, and would get half of the clients.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
  for (const auto& service : parts->services) builder.RegisterService(service.get());
  parts->grpc = builder.BuildAndStart();
  if (parts->grpc == nullptr) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", options.listen, ": the port is in use, or the host is not this one"));
  }
  return std::unique_ptr<Server>(new Server(std::move(parts), absl::StrCat(host, ":", port)));
}

}  // namespace isotrope
