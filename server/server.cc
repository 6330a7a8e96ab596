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
#include "server/address.h"
#include "server/http/gateway.h"
#include "server/services.h"

namespace isotrope {
namespace {

constexpr std::chrono::seconds kDrainTime{5};

}  // namespace

struct Server::Parts {
  Metrics metrics;
  std::unique_ptr<Engine> engine;
  Dispatcher dispatcher{metrics};
  std::vector<std::unique_ptr<grpc::Service>> services = MakeServices(dispatcher);
  std::unique_ptr<grpc::Server> grpc;
  std::unique_ptr<Gateway> gateway;
  std::string address;
  std::string http_address;
};

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() { parts_->grpc->Shutdown(std::chrono::system_clock::now() + kDrainTime); }

const std::string& Server::address() const { return parts_->address; }
const std::string& Server::http_address() const { return parts_->http_address; }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  ABSL_ASSIGN_OR_RETURN(Address address, Address::Parse("--listen", options.listen));
  // By default each batch's buffers go back to the kernel, and the next one faults them in again.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  ABSL_ASSIGN_OR_RETURN(auto store, OpenSqliteStore(options.data));
  auto parts = std::make_unique<Parts>();
  if (!options.http.empty()) {
    ABSL_ASSIGN_OR_RETURN(const Address http, Address::Parse("--http", options.http));
    ABSL_ASSIGN_OR_RETURN(parts->gateway, Gateway::Start({http, options.http_names},
                                                         parts->dispatcher, parts->metrics));
    parts->http_address = parts->gateway->address().ToString();
  }
  ABSL_ASSIGN_OR_RETURN(parts->engine,
                        Engine::Open(std::move(store), {options.threads, options.shards,
                                                        Cache(options.data / "cache")}));
  parts->dispatcher.Open(*parts->engine);

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &address.port);
  // By default a second server could share the port, and would get half of the clients.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
  for (const auto& service : parts->services) builder.RegisterService(service.get());
  parts->grpc = builder.BuildAndStart();
  if (parts->grpc == nullptr) return CannotListen(options.listen);
  parts->address = address.ToString();
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

}  // namespace isotrope
