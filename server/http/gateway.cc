#include "server/http/gateway.h"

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
#include "server/http/json.h"
#include "server/http/openapi.h"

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

// As google/rpc/code.proto maps them.
int HttpStatusOf(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
    case kAborted:
      return 409;
    case kResourceExhausted:
      return 429;
    case kCancelled:
      return 499;
    case kUnimplemented:
      return 501;
    case kUnavailable:
      return 503;
    case kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

// `http_status` is for where HTTP has a closer word than gRPC.
void Fail(Response& response, const absl::Status& status, int http_status = 0) {
  std::string body =
      absl::StrCat(R"({"code":")", absl::StatusCodeToString(status.code()), R"(","message":)");
  AppendJsonString(status.message(), body);
  response.status = http_status != 0 ? http_status : HttpStatusOf(status.code());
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

class HttplibGateway final : public Gateway {
 public:
  HttplibGateway(GatewayOptions options, Dispatcher& dispatcher, Metrics& metrics)
      : options_(std::move(options)), dispatcher_(dispatcher), metrics_(metrics) {
    options_.names.push_back(options_.address.host);
    server_.new_task_queue = [] { return new ConnectionThreads(kConnections); };
    // By default a second server could share the port.
    server_.set_socket_options(
        [](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    server_.set_tcp_nodelay(true)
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
  ~HttplibGateway() override { server_.stop(); }

  absl::Status Listen() {
    auto& [host, port] = options_.address;
    const std::string wanted = options_.address.ToString();
    if (port == 0 ? (port = server_.bind_to_any_port(host)) < 0
                  : !server_.bind_to_port(host, port)) {
      return CannotListen(wanted);
    }
    listener_ = std::jthread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
    return absl::OkStatus();
  }

  const Address& address() const override { return options_.address; }

 private:
  // Sees every request before its body is read, and answers all but the API's.
  Outcome Route(const Request& request, Response& response) {
    const std::string host = request.get_header_value("Host");
    absl::Status status = CheckHost(host, options_.names);
    status.Update(CheckOrigin(request.get_header_value("Origin"), host));
    const bool api = request.path.starts_with("/v1/");
    if (!status.ok()) {
      Fail(response, status);
    } else if (api && request.method == "POST") {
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
    if (request.path == "/readyz" && !dispatcher_.ready()) {
      Fail(response, absl::UnavailableError("the server is starting or stopping"));
    } else if (request.path == "/healthz" || request.path == "/readyz") {
      response.set_content("ok\n", "text/plain");
    } else if (request.path == "/metrics") {
      response.set_content(metrics_.Scrape(), "text/plain; version=0.0.4; charset=utf-8");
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
    std::string in;
    if (!content([&](const char* bytes, size_t size) { return in.append(bytes, size), true; })) {
      return;
    }
    if (in.empty()) in = "{}";
    std::string out;
    absl::Status status;
    absl::Notification finished;
    dispatcher_.Run(*method, {.transport = "http",
                              .abandoned = request.is_connection_closed,
                              .read = [&](auto& message) { return ReadJson(in, message); },
                              .write =
                                  [&](const auto& message) {
                                    AppendJson(message, out);
                                    return absl::OkStatus();
                                  },
                              .finish =
                                  [&](const absl::Status& ended) {
                                    status = ended;
                                    finished.Notify();
                                  }});
    finished.WaitForNotification();
    status.ok() ? response.set_content(std::move(out), kJson) : Fail(response, status);
  }

  GatewayOptions options_;
  Dispatcher& dispatcher_;
  Metrics& metrics_;
  httplib::Server server_;
  std::jthread listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gateway>> Gateway::Start(GatewayOptions options,
                                                        Dispatcher& dispatcher, Metrics& metrics) {
  auto gateway = std::make_unique<HttplibGateway>(std::move(options), dispatcher, metrics);
  ABSL_RETURN_IF_ERROR(gateway->Listen());
  return gateway;
}

}  // namespace isotrope
