#include "server/http/gateway.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <thread>
#include <utility>

#include "absl/synchronization/notification.h"
#include "httplib.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"
#include "server/console_files.h"
#include "server/http/connection_threads.h"
#include "server/http/guards.h"
#include "server/http/http_status.h"
#include "server/http/json.h"
#include "server/http/openapi.h"
#include "server/memory_needs.h"
#include "server/permissions.h"

namespace isotrope {
namespace {

using httplib::Request;
using httplib::Response;
using Outcome = httplib::Server::HandlerResponse;

constexpr size_t kConnections = 512;
constexpr const char* kJson = "application/json";

// Inline styles are for the console's chart library.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; "
    "img-src 'self' data: blob:; font-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'";

// `http_status` is for where HTTP has a closer word than gRPC.
void Fail(Response& response, const absl::Status& status, int http_status = 0) {
  std::string body =
      absl::StrCat(R"({"code":")", absl::StatusCodeToString(status.code()), R"(","message":)");
  AppendJsonString(status.message(), body);
  response.status = http_status != 0 ? http_status : HttpStatusOf(status.code());
  if (response.status == 401) response.set_header("WWW-Authenticate", "Bearer");
  response.set_content(body + "}", kJson);
}

absl::Status TooLarge() { return Exhausted("a request's bytes", limits::kRequestBytes); }

// Gives httplib's own refusals the form of ours.
Outcome Explain(const Request& request, Response& response) {
  if (!response.body.empty()) return Outcome::Unhandled;
  const absl::Status status =
      response.status == 413 ? TooLarge()
      : response.status == 404
          ? NotFound("no such path; the API is POST /v1/METHOD, as /openapi.json describes")
          : Invalid("this ", Quoted(request.method),
                    " request cannot be read: ", httplib::status_message(response.status));
  Fail(response, status, response.status);
  return Outcome::Handled;
}

// Memory is reserved as the body comes, whatever length it claims. A body must keep coming: it
// has half a minute, and a second more for every 100 kB.
absl::Status Receive(const Request& request, const httplib::ContentReader& content,
                     Reservation& memory, std::string& body) {
  const size_t declared = request.get_header_value_u64("Content-Length");
  if (declared > limits::kRequestBytes) return TooLarge();
  const absl::Time started = absl::Now();
  size_t room = 0;
  absl::Status status;
  const bool whole = content([&](const char* bytes, size_t size) {
    if (body.size() + size > limits::kRequestBytes) status = TooLarge();
    if (absl::Now() - started > absl::Seconds(30 + body.size() / 100'000)) {
      status = absl::DeadlineExceededError("the request's body is coming too slowly");
    }
    if (status.ok() && body.size() + size > room) {
      const size_t more = std::max(
          size, std::min(3 * room, (declared > room ? declared : limits::kRequestBytes) - room));
      status = memory.Add(more, "this request");
      if (status.ok()) body.reserve((room += more) + kJsonPadding);
    }
    if (status.ok()) body.append(bytes, size);
    return status.ok();
  });
  if (!whole) status.Update(Invalid("the request's body is cut off, or badly encoded"));
  if (body.empty()) body = "{}";
  return status;
}

std::unique_ptr<httplib::Server> NewServer(const TlsFiles& tls) {
  if (!tls.enabled()) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>([&](httplib::tls::ctx_t context) {
    return tls.Configure(static_cast<SSL_CTX*>(context)).ok();
  });
}

class HttplibGateway final : public Gateway {
 public:
  HttplibGateway(GatewayOptions options, Dispatcher& dispatcher)
      : options_(std::move(options)), dispatcher_(dispatcher), server_(NewServer(options_.tls)) {
    options_.names.push_back(options_.address.host);
    server_->new_task_queue = [] { return new ConnectionThreads(kConnections); };
    // By default a second server could share the port.
    server_->set_socket_options(
        [](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    server_->set_tcp_nodelay(true)
        .set_keep_alive_max_count(std::numeric_limits<int>::max())
        .set_payload_max_length(limits::kRequestBytes)
        .set_default_headers({{"Content-Security-Policy", kContentPolicy},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"}})
        .set_error_handler(Explain)
        .set_pre_routing_handler(std::bind_front(&HttplibGateway::Route, this))
        .Post("/v1/:method", httplib::Server::HandlerWithContentReader(
                                 std::bind_front(&HttplibGateway::Call, this)));
  }
  ~HttplibGateway() override { server_->stop(); }

  absl::Status Listen() {
    auto& [host, port] = options_.address;
    const std::string wanted = options_.address.ToString();
    const bool any_port = port == 0;
    if (any_port) port = server_->bind_to_any_port(host);
    if (any_port ? port < 0 : !server_->bind_to_port(host, port)) return CannotListen(wanted);
    listener_ = std::jthread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
    return absl::OkStatus();
  }

  const Address& address() const override { return options_.address; }

 private:
  // Sees every request before its body is read, and answers all but the API's.
  Outcome Route(const Request& request, Response& response) {
    const std::string host = request.get_header_value("Host");
    // A page that rebinds its name has no key, and fails the certificate's check.
    const bool any_host = dispatcher_.keys().required() || options_.tls.enabled();
    absl::Status status = any_host ? absl::OkStatus() : CheckHost(host, options_.names);
    status.Update(CheckOrigin(request.get_header_value("Origin"), host));
    const bool api = request.path.starts_with("/v1/");
    if (!status.ok()) {
      Fail(response, status);
    } else if (api && request.method == "POST") {
      const_cast<Request&>(request).ranges.clear();  // httplib would cut the reply to them.
      return Outcome::Unhandled;
    } else if (api) {
      response.set_header("Allow", "POST");
      Fail(response, Invalid("the API takes POST, got ", Quoted(request.method)), 405);
    } else if (request.method == "GET" || request.method == "HEAD") {
      Get(request, response);
    } else {
      response.status = 404;
    }
    return Outcome::Handled;
  }

  void Get(const Request& request, Response& response) {
    if (const absl::Status ready = dispatcher_.Readiness();
        request.path == "/readyz" && !ready.ok()) {
      Fail(response, ready);
    } else if (request.path == "/healthz" || request.path == "/readyz") {
      response.set_content("ok\n", "text/plain");
    } else if (request.path == "/metrics") {
      const auto key = dispatcher_.keys().Authenticate(request.get_header_value("Authorization"));
      const absl::Status allowed = key.ok() ? CheckUnlimited(**key, "/metrics") : key.status();
      if (!allowed.ok()) return Fail(response, allowed);
      response.set_content(dispatcher_.ScrapeMetrics(), "text/plain; version=0.0.4; charset=utf-8");
    } else if (request.path == "/openapi.json") {
      response.set_content(OpenApiDocument(), kJson);
    } else if (const auto file = FindConsoleFile(request.path)) {
      response.set_content(std::string(file->bytes), std::string(file->content_type));
    } else {
      response.status = 404;
    }
  }

  void Call(const Request& request, Response& response, const httplib::ContentReader& content) {
    const Method* method = FindMethod(request.path_params.at("method"));
    if (method == nullptr || request.path != absl::StrCat("/v1/", method->name())) {
      response.status = 404;
      return;
    }
    const absl::Status typed = CheckContentType(request.get_header_value("Content-Type"));
    if (!typed.ok()) return Fail(response, typed, 415);
    const std::string id = RequestId(request.get_header_value("X-Request-Id"));
    response.set_header("X-Request-Id", id);

    std::string in;
    std::string out;
    absl::Status status;
    absl::Notification finished;
    Exchange exchange{.transport = "http",
                      .authorization = request.get_header_value("Authorization"),
                      .request_id = id,
                      .abandoned = request.is_connection_closed};
    exchange.receive = [&](Reservation& memory) { return Receive(request, content, memory, in); };
    exchange.parse = [&](Reservation& memory, google::protobuf::Message& message) -> absl::Status {
      ABSL_RETURN_IF_ERROR(memory.Add(BytesToParse(in), "this request"));
      return ReadJson(in, message);
    };
    exchange.write = [&](const google::protobuf::Message& message) {
      AppendJson(message, out);
      return absl::OkStatus();
    };
    exchange.finish = [&](const absl::Status& outcome) {
      status = outcome;
      finished.Notify();
    };
    dispatcher_.Run(*method, std::move(exchange));
    finished.WaitForNotification();
    if (!status.ok()) return Fail(response, status, status == TooLarge() ? 413 : 0);
    response.set_content(std::move(out), kJson);
  }

  GatewayOptions options_;
  Dispatcher& dispatcher_;
  const std::unique_ptr<httplib::Server> server_;
  std::jthread listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gateway>> Gateway::Start(GatewayOptions options,
                                                        Dispatcher& dispatcher) {
  auto gateway = std::make_unique<HttplibGateway>(std::move(options), dispatcher);
  ABSL_RETURN_IF_ERROR(gateway->Listen());
  return gateway;
}

}  // namespace isotrope
