// Throughput under overload. Searches arrive on a schedule, whether or not the last ones were
// answered, at a server that has half of the cores. The load comes from the other half.

#include <sched.h>

#include <map>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/jobs.h"
#include "client/cpp/upserter.h"
#include "grpcpp/channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "tests/bench/common.h"
#include "tests/client/test_server.h"

ABSL_FLAG(std::string, rows, "", "The records, as .npy");
ABSL_FLAG(std::string, queries, "", "The queries, as .npy");
ABSL_FLAG(size_t, count, SIZE_MAX, "Use only this many of the records");
ABSL_FLAG(double, seconds, 3, "How long to measure each load, after half as long to settle");
ABSL_FLAG(int, deadline_ms, 250, "The deadline of each search");

namespace isotrope::bench {
namespace {

using Clock = std::chrono::system_clock;

constexpr size_t kClients = 32;  // For finding the capacity.

// Threads and processes that start later inherit it.
void KeepToHalf(const cpu_set_t& usable, int half) {
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &usable) && 2 * seen++ / CPU_COUNT(&usable) == half) CPU_SET(cpu, &chosen);
  }
  PCHECK(sched_setaffinity(0, sizeof chosen, &chosen) == 0) << "this needs two cores";
}

// Returns the whitened version.
std::string Load(Client& client, const Matrix& rows) {
  v1::CreateCollectionRequest create;
  create.set_collection("bench");
  create.set_dimension(rows.cols());
  Must(client.Call(create));
  v1::UpsertRequest settings;
  settings.set_collection("bench");
  Upserter upserter(client, settings);
  for (size_t i = 0; i < std::min(rows.rows(), absl::GetFlag(FLAGS_count)); ++i) {
    v1::Record record;
    record.set_id(absl::StrCat(i));
    record.mutable_vector()->Assign(rows[i].begin(), rows[i].end());
    QCHECK_OK(upserter.Add(std::move(record)));
  }
  QCHECK_OK(upserter.Flush());
  v1::FitRequest fit;
  fit.set_collection("bench");
  fit.set_spec("zca");
  fit.mutable_index()->set_kind("scan");  // Or a graph would be built behind the timings.
  return absl::StrCat(
      Must(WaitForJob(client, "bench", Must(client.Call(fit)).job().id())).version());
}

// Serialised beforehand, so that sending is cheap.
std::vector<grpc::ByteBuffer> Searches(const Matrix& queries, const std::string& version,
                                       size_t batch, bool exact) {
  std::vector<grpc::ByteBuffer> searches;
  for (size_t first = 0; first + batch <= queries.rows(); first += batch) {
    v1::SearchRequest request;
    request.set_collection("bench");
    request.set_version(version);
    request.set_exact(exact);
    for (size_t i = first; i < first + batch; ++i) {
      request.add_queries()->mutable_vector()->mutable_values()->Assign(queries[i].begin(),
                                                                        queries[i].end());
    }
    const grpc::Slice bytes(request.SerializeAsString());
    searches.emplace_back(&bytes, 1);
  }
  return searches;
}

struct Outcome {  // Each for one second.
  double offered = 0;
  std::map<grpc::StatusCode, double> ended;
};

struct Pending {
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> call;
  grpc::ByteBuffer reply;
  grpc::Status status;
};

// Offers `rate` searches a second or, for zero, keeps kClients under way with no deadline.
Outcome Offer(const Connection& connection, const std::vector<grpc::ByteBuffer>& searches,
              double rate) {
  const double seconds = absl::GetFlag(FLAGS_seconds);
  const std::chrono::milliseconds deadline(absl::GetFlag(FLAGS_deadline_ms));
  const Clock::time_point start = Clock::now();
  const auto at = [&](double offset) {
    return start + absl::ToChronoNanoseconds(absl::Seconds(offset));
  };
  const Clock::time_point settled = at(seconds / 2);
  const Clock::time_point end = at(seconds * 1.5);

  grpc::GenericStub stub(connection.channel());
  grpc::CompletionQueue queue;
  Outcome outcome;
  size_t sent = 0;
  size_t open = 0;
  for (Clock::time_point now = start; now < end || open > 0; now = Clock::now()) {
    const double weight = now >= settled && now < end ? 1 / seconds : 0;
    const Clock::time_point due = rate > 0 ? at(sent / rate) : open < kClients ? now : end;
    if (now >= due && now < end) {
      auto* search = new Pending;
      if (rate > 0) search->context.set_deadline(now + deadline);
      search->call = stub.PrepareUnaryCall(&search->context, "/isotrope.v1.SearchService/Search",
                                           searches[sent++ % searches.size()], &queue);
      search->call->StartCall();
      search->call->Finish(&search->reply, &search->status, search);
      ++open;
      outcome.offered += weight;
    }
    void* tag = nullptr;
    bool ok = false;
    const Clock::time_point until = now < end ? std::min(due, end) : now + std::chrono::seconds(1);
    if (queue.AsyncNext(&tag, &ok, until) != grpc::CompletionQueue::GOT_EVENT) continue;
    const std::unique_ptr<Pending> search(static_cast<Pending*>(tag));
    --open;
    outcome.ended[search->status.error_code()] += weight;
  }
  return outcome;
}

void Measure(const Connection& connection, const std::string& workload,
             const std::vector<grpc::ByteBuffer>& searches) {
  const double capacity = Offer(connection, searches, 0).ended[grpc::OK];
  double best = capacity;
  for (const double load : {2, 5}) {
    Outcome outcome = Offer(connection, searches, load * capacity);
    best = std::max(best, outcome.ended[grpc::OK]);
    Print({{"workload", workload},
           {"capacity", capacity},
           {"load", outcome.offered / capacity},
           {"answered", outcome.ended[grpc::OK]},
           {"refused", outcome.ended[grpc::RESOURCE_EXHAUSTED]},
           {"expired", outcome.ended[grpc::DEADLINE_EXCEEDED]},
           {"share_of_best", outcome.ended[grpc::OK] / best}});
  }
}

void Run() {
  cpu_set_t usable;
  PCHECK(sched_getaffinity(0, sizeof usable, &usable) == 0);
  KeepToHalf(usable, 0);
  const TestServer server;
  KeepToHalf(usable, 1);

  Client client({.server = server.address()});
  const std::string version = Load(client, ReadNpy(absl::GetFlag(FLAGS_rows)));
  const Matrix queries = ReadNpy(absl::GetFlag(FLAGS_queries));
  const Connection connection({.server = server.address()});
  Offer(connection, Searches(queries, version, 1, false), 0);  // While the load's upkeep ends.
  Measure(connection, "one query", Searches(queries, version, 1, false));
  Measure(connection, "16 queries", Searches(queries, version, 16, false));
  Measure(connection, "one exact query", Searches(queries, version, 1, true));
}

}  // namespace
}  // namespace isotrope::bench

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  isotrope::bench::Run();
}
