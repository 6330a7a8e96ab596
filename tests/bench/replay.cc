// Sends a file of ready-made requests to a server, by gRPC, HTTP or PostgreSQL's protocol, and
// times the replies without parsing them. Each client has a connection, and one request in flight.
//
// In both files, each message follows its length as four little-endian bytes.

#include <atomic>
#include <cstdint>
#include <fstream>
#include <functional>
#include <memory>
#include <thread>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "httplib.h"
#include "libpq-fe.h"
#include "tests/bench/common.h"

ABSL_FLAG(std::string, protocol, "", "grpc, http or postgres");
ABSL_FLAG(std::string, address, "", "HOST:PORT, or a connection string for postgres");
ABSL_FLAG(std::string, call, "", "The method, the path, or a statement with one binary parameter");
ABSL_FLAG(std::string, requests, "", "The file of requests");
ABSL_FLAG(std::string, replies, "", "Send each request once, untimed, and write the replies here");
ABSL_FLAG(size_t, clients, 1, "How many connections");
ABSL_FLAG(double, seconds, 2, "Otherwise go round the requests for this long, and time them");

namespace isotrope::bench {
namespace {

// Sends a request, and waits for its reply.
using Connection = std::function<std::string(const std::string&)>;

constexpr double kWarmUpSeconds = 0.3;

Connection ConnectGrpc(const std::string& address, const std::string& method) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // Or all would share one socket.
  const auto stub = std::make_shared<grpc::GenericStub>(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  const auto queue = std::make_shared<grpc::CompletionQueue>();
  return [stub, queue, method](const std::string& request) {
    const grpc::Slice bytes(request.data(), request.size(), grpc::Slice::STATIC_SLICE);
    grpc::ClientContext context;
    grpc::ByteBuffer reply;
    grpc::Status status;
    const auto call = stub->PrepareUnaryCall(&context, method, {&bytes, 1}, queue.get());
    call->StartCall();
    call->Finish(&reply, &status, &context);
    void* tag = nullptr;
    bool finished = false;
    QCHECK(queue->Next(&tag, &finished) && finished);
    QCHECK(status.ok()) << status.error_message();
    grpc::Slice whole;
    QCHECK(reply.DumpToSingleSlice(&whole).ok());
    return std::string(whole.begin(), whole.end());
  };
}

Connection ConnectHttp(const std::string& address, const std::string& path) {
  const auto client = std::make_shared<httplib::Client>("http://" + address);
  client->set_keep_alive(true);
  client->set_tcp_nodelay(true);
  client->set_default_headers({{"Accept-Encoding", "identity"}});
  return [client, path](const std::string& request) {
    httplib::Result reply = client->Post(path, request, "application/json");
    QCHECK(reply) << httplib::to_string(reply.error());
    QCHECK_EQ(reply->status, httplib::OK_200) << reply->body;
    return std::move(reply->body);
  };
}

// A reply is the binary values of its rows, end to end.
Connection ConnectPostgres(const std::string& address, const std::string& statement) {
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;
  const std::shared_ptr<PGconn> server(PQconnectdb(address.c_str()), PQfinish);
  QCHECK_EQ(PQstatus(server.get()), CONNECTION_OK) << PQerrorMessage(server.get());
  const Result prepared(PQprepare(server.get(), "search", statement.c_str(), 1, nullptr), PQclear);
  QCHECK_EQ(PQresultStatus(prepared.get()), PGRES_COMMAND_OK) << PQerrorMessage(server.get());
  return [server](const std::string& request) {
    const char* bytes = request.data();
    const int size = static_cast<int>(request.size());
    const int binary = 1;
    const Result rows(PQexecPrepared(server.get(), "search", 1, &bytes, &size, &binary, binary),
                      PQclear);
    QCHECK_EQ(PQresultStatus(rows.get()), PGRES_TUPLES_OK) << PQerrorMessage(server.get());
    std::string reply;
    for (int row = 0; row < PQntuples(rows.get()); ++row) {
      for (int column = 0; column < PQnfields(rows.get()); ++column) {
        reply.append(PQgetvalue(rows.get(), row, column), PQgetlength(rows.get(), row, column));
      }
    }
    return reply;
  };
}

Connection Connect() {
  const std::string protocol = absl::GetFlag(FLAGS_protocol);
  const std::string address = absl::GetFlag(FLAGS_address);
  const std::string call = absl::GetFlag(FLAGS_call);
  if (protocol == "grpc") return ConnectGrpc(address, call);
  if (protocol == "http") return ConnectHttp(address, call);
  QCHECK_EQ(protocol, "postgres") << "--protocol must be grpc, http or postgres";
  return ConnectPostgres(address, call);
}

std::vector<std::string> ReadMessages(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::string> messages;
  for (uint32_t size = 0; file.read(reinterpret_cast<char*>(&size), sizeof size);) {
    QCHECK(file.read(messages.emplace_back(size, '\0').data(), size)) << path << " is cut short";
  }
  QCHECK(!messages.empty()) << "no requests in " << path;
  return messages;
}

void WriteMessages(const std::vector<std::string>& messages, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  for (const std::string& message : messages) {
    const uint32_t size = message.size();
    file.write(reinterpret_cast<const char*>(&size), sizeof size) << message;
  }
  QCHECK(file.flush()) << "cannot write " << path;
}

class Clients {
 public:
  Clients() { std::ranges::generate(connections_, Connect); }

  std::vector<std::string> Replies() {
    std::vector<std::string> replies(requests_.size());
    Together([&](size_t client) {
      for (size_t turn = next_++; turn < requests_.size(); turn = next_++) {
        replies[turn] = connections_[client](requests_[turn]);
      }
    });
    return replies;
  }

  nlohmann::ordered_json Time(double spell) {
    const auto now = std::chrono::steady_clock::now;
    const auto end = now() + std::chrono::duration<double>(spell);
    std::vector<std::vector<double>> times(connections_.size());
    const double seconds = Seconds([&] {
      Together([&](size_t client) {
        const auto call = [&] { connections_[client](requests_[next_++ % requests_.size()]); };
        while (now() < end) times[client].push_back(Seconds(call));
      });
    });
    std::vector<double> all;
    for (const std::vector<double>& some : times) all.insert(all.end(), some.begin(), some.end());
    std::ranges::sort(all);
    return {{"calls", all.size()},
            {"qps", all.size() / seconds},
            {"p50_ms", 1e3 * all.at(all.size() / 2)},
            {"p99_ms", 1e3 * all.at(all.size() * 99 / 100)}};
  }

 private:
  void Together(const auto& work) {
    std::vector<std::jthread> threads;
    threads.reserve(connections_.size());
    for (size_t client = 0; client < connections_.size(); ++client) {
      threads.emplace_back(work, client);
    }
  }

  const std::vector<std::string> requests_ = ReadMessages(absl::GetFlag(FLAGS_requests));
  std::vector<Connection> connections_ = std::vector<Connection>(absl::GetFlag(FLAGS_clients));
  std::atomic<size_t> next_ = 0;
};

void Replay() {
  Clients clients;
  if (const std::string path = absl::GetFlag(FLAGS_replies); !path.empty()) {
    WriteMessages(clients.Replies(), path);
    return;
  }
  clients.Time(kWarmUpSeconds);
  Print(clients.Time(absl::GetFlag(FLAGS_seconds)));
}

}  // namespace
}  // namespace isotrope::bench

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  isotrope::bench::Replay();
}
