#include "server/server.h"

#include <malloc.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"
#include "lib/service/limits.h"
#include "server/address.h"
#include "server/http/gateway.h"
#include "server/log.h"
#include "server/open_engine.h"
#include "server/peer_service.h"
#include "server/reflection_guard.h"
#include "server/services.h"

namespace isotrope {
namespace {

// For reflection, which takes a thread for each stream.
constexpr int kGrpcThreads = 32;
constexpr int kConnectionAgeMilliseconds = 60'000;

absl::StatusOr<Address> SafeAddress(std::string_view flag, std::string_view text,
                                    const ServerOptions& options) {
  ABSL_ASSIGN_OR_RETURN(Address address, Address::Parse(flag, text));
  const bool guarded = !options.keys.empty() && options.tls.enabled();
  if (address.IsLoopback() || guarded || options.insecure) return address;
  return Unmet(flag, " ", text, " is open to other machines, which needs both --keys and ",
               "--tls-cert; if something else guards the port, say so by --insecure");
}

}  // namespace

// In the order of their start. Each may use those before it.
struct Server::Parts {
  absl::Status ListenForGrpc(Address wanted, std::shared_ptr<grpc::ServerCredentials> credentials);

  const ServerOptions options;
  Keyring keys{options.keys};
  std::unique_ptr<DataDirectory> caches;
  std::unique_ptr<Engine> engine;
  Dispatcher dispatcher{keys, absl::Milliseconds(options.slow_query_ms)};
  std::unique_ptr<Gateway> gateway;
  std::vector<std::unique_ptr<grpc::Service>> services = MakeServices(dispatcher);
  std::unique_ptr<grpc::Server> grpc;
  std::string address;
  std::string http_address;
};

absl::Status Server::Parts::ListenForGrpc(Address wanted,
                                          std::shared_ptr<grpc::ServerCredentials> credentials) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(options.listen, std::move(credentials), &wanted.port);
  // By default a second server could share the port, and would get half of the clients.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
  // gRPC takes in a whole request before the dispatcher sees it, so it needs a bound of its own.
  // Past it, gRPC turns everybody away for some seconds, so it is all the room above the budget.
  builder.SetResourceQuota(
      grpc::ResourceQuota()
          .Resize(std::max(engine->memory().limit() / 4, 2 * limits::kRequestBytes))
          .SetMaxThreads(kGrpcThreads));
  if (engine->node() != nullptr) {
    // Callers look a name up again only when a connection ends, and so find new replicas.
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, kConnectionAgeMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);  // Other nodes ping often.
  }
  for (const auto& service : services) builder.RegisterService(service.get());
  if (keys.required()) {
    std::vector<decltype(GuardReflection(keys))> interceptors;
    interceptors.push_back(GuardReflection(keys));
    builder.experimental().SetInterceptorCreators(std::move(interceptors));
  }
  grpc = builder.BuildAndStart();
  if (grpc == nullptr) return CannotListen(options.listen);
  address = wanted.ToString();
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  // Every setting is checked before the data directory is touched.
  ABSL_ASSIGN_OR_RETURN(const Address address, SafeAddress("--listen", options.listen, options));
  std::optional<Address> http;
  if (!options.http.empty()) {
    ABSL_ASSIGN_OR_RETURN(http, SafeAddress("--http", options.http, options));
  }
  ABSL_ASSIGN_OR_RETURN(auto credentials, options.tls.GrpcCredentials());
  auto parts = std::make_unique<Parts>(options);
  ABSL_RETURN_IF_ERROR(parts->keys.Load().status());

  if (http) {
    ABSL_ASSIGN_OR_RETURN(parts->gateway, Gateway::Start({*http, options.http_names, options.tls},
                                                         parts->dispatcher));
    parts->http_address = parts->gateway->address().ToString();
  }
  // By default each batch's buffers go back to the kernel, and the next one faults them in again.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  ABSL_ASSIGN_OR_RETURN(OpenedEngine opened, OpenedEngine::Open(options));
  parts->caches = std::move(opened.caches);
  parts->engine = std::move(opened.engine);
  if (parts->engine->node() != nullptr) {
    parts->services.push_back(MakePeerService(*parts->engine, opened.peer_secret));
  }
  parts->dispatcher.Open(*parts->engine, options.queue);
  ABSL_RETURN_IF_ERROR(parts->ListenForGrpc(address, std::move(credentials)));
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  const absl::Time deadline = absl::Now() + absl::Seconds(parts_->options.drain_seconds);
  parts_->grpc->GetHealthCheckService()->Shutdown();
  const std::jthread draining([&] { parts_->dispatcher.Drain(deadline); });
  // A moment longer, so that abandoned calls can say why they ended.
  parts_->grpc->Shutdown(absl::ToChronoTime(deadline + absl::Milliseconds(500)));
}

const std::string& Server::address() const { return parts_->address; }
const std::string& Server::http_address() const { return parts_->http_address; }

void Server::LogDamage() const {
  for (const auto& collection : parts_->engine->List()) {
    if (collection->left_out() == 0) continue;
    LogLine(LogLevel::kError, "damaged")
        .Text("collection", collection->info().name)
        .Json("left_out", absl::StrCat(collection->left_out()))
        .Text("message", "run `isotrope check`");
  }
}

void Server::ReloadKeys() {
  const absl::StatusOr<bool> changed = parts_->keys.Load();
  if (!changed.ok()) {
    LogLine(LogLevel::kError, "keys_kept").Text("message", changed.status().message());
  } else if (*changed) {
    LogLine(LogLevel::kInfo, "keys_reloaded").Text("file", parts_->options.keys.string());
  }
}

}  // namespace isotrope
