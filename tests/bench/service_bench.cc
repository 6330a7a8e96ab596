// Each feature's time through gRPC, from the C++ client to a server in this process.

#include <malloc.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/batches.h"
#include "client/cpp/jobs.h"
#include "client/cpp/upserter.h"
#include "lib/service/demand.h"
#include "lib/shard/planner.h"
#include "server/server.h"
#include "tests/bench/common.h"

ABSL_FLAG(std::string, rows, "", "The records, as .npy");
ABSL_FLAG(std::string, queries, "", "The queries, as .npy");
ABSL_FLAG(std::string, data, "", "A directory to create for the server, and remove afterwards");
ABSL_FLAG(size_t, count, SIZE_MAX, "Use only this many of the records");
ABSL_FLAG(bool, only_new, false, "Stop before the version becomes busy");

namespace isotrope::bench {
namespace {

constexpr size_t kClients = 16;
constexpr std::chrono::seconds kSpell{2};

// What the kernel cannot drop without swapping.
double AnonymousBytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "RssAnon:";) {
  }
  double kibibytes = 0;
  QCHECK(status >> kibibytes);
  return 1024 * kibibytes;
}

template <typename Request>
Request About(std::string_view collection = "bench") {
  Request request;
  request.set_collection(collection);
  return request;
}

class Bench {
 public:
  void Run() {
    QCHECK(std::filesystem::create_directories(data_)) << data_ << " exists already";
    Start();
    Report("rows", count_);
    Report("load_seconds", Seconds([&] {
             Load("bench", count_);
             Search(0, 1);
           }));
    Report("settle_seconds", Seconds([&] { AwaitPlan(); }));
    AwaitQuiet();
    Report("diagnose_seconds", Seconds([&] { Must(client_->Call(About<v1::DiagnoseRequest>())); }));
    Report("refit_seconds", Seconds([&] { Refit(); }));

    auto threshold = About<v1::ConvertThresholdRequest>();
    threshold.set_z(4);
    const auto statistics = [&] { Must(client_->Call(About<v1::GetStatisticsRequest>())); };
    Report("statistics_cold_ms", 1e3 * Seconds(statistics));
    Report("statistics_warm_ms", 1e3 * BestSeconds(100, statistics));
    Report("threshold_warm_ms", 1e3 * BestSeconds(100, [&] { Must(client_->Call(threshold)); }));

    AwaitQuiet();
    Report("batched_when_new_qps", BatchedRate());
    Report("resident_when_new_bytes_a_record", ResidentBytes() / count_);
    Report("restart_when_new_seconds", Restart());
    if (!absl::GetFlag(FLAGS_only_new)) RunBusy();
    server_.reset();
    std::filesystem::remove_all(data_);
    Print(results_);
  }

 private:
  void RunBusy() {
    Report("until_planned_as_busy_seconds", Seconds([&] { BecomeBusy(); }));
    AwaitQuiet();
    Report("batched_qps", BatchedRate());
    ReportLatency("idle", 1, [] { std::this_thread::sleep_for(kSpell); });
    ReportLatency("16_clients", kClients, [] { std::this_thread::sleep_for(kSpell); });
    ReportLatency("during_refit", 1, [&] { Fit(); });
    ReportLatency("during_bulk_load", 1, [&] { Load("other", std::min<size_t>(count_, 100'000)); });

    auto unload = About<v1::UnloadVersionRequest>();
    unload.set_version("3");
    Must(client_->Call(unload));
    Must(client_->Call(About<v1::DropCollectionRequest>("other")));
    AwaitQuiet();
    ReportLatency("during_steady_load", 1, [&] { WriteSteadily(); });
    Report("resident_bytes_a_record", ResidentBytes() / count_);
    Report("restart_seconds", Restart());
  }

  // Until upkeep, which saves the cache in the background, is done.
  static void AwaitQuiet() {
    for (std::clock_t before = 0; std::clock() - before > CLOCKS_PER_SEC / 50;) {
      before = std::clock();
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
    }
  }

  void Stop() {
    AwaitQuiet();
    server_.reset();
  }

  double Restart(std::optional<size_t> vector_memory = std::nullopt) {
    if (server_) Stop();
    return Seconds([&] {
      Start(vector_memory);
      Search(0, 1);
    });
  }

  // With the vectors mapped, and both `raw` and the fitted version loaded.
  double ResidentBytes() {
    Stop();
    malloc_trim(0);
    const double before = AnonymousBytes();
    Restart(/*vector_memory=*/0);
    return AnonymousBytes() - before;
  }

  // A thousand records a second, into the collection that is being searched.
  void WriteSteadily() {
    constexpr size_t kBatch = 50;
    constexpr std::chrono::milliseconds kInterval{50};
    Client writer({.server = server_->address()});
    auto due = std::chrono::steady_clock::now();
    for (size_t batch = 0; batch < static_cast<size_t>(kSpell / kInterval); ++batch) {
      auto upsert = About<v1::UpsertRequest>();
      for (size_t i = 0; i < kBatch; ++i)
        *upsert.add_records() = RecordOf(count_ + batch * kBatch + i);
      QCHECK_EQ(Must(writer.Call(upsert)).inserted(), kBatch);
      std::this_thread::sleep_until(due += kInterval);
    }
  }

  v1::Record RecordOf(size_t row) const {
    v1::Record record;
    record.set_id(absl::StrCat(row));
    record.mutable_vector()->Assign(rows_[row % count_].begin(), rows_[row % count_].end());
    return record;
  }

  double BatchedRate() {
    return queries_.rows() / BestSeconds(2, [&] { Search(0, queries_.rows()); });
  }

  void Report(const std::string& name, double value) { results_[name] = value; }

  void Start(std::optional<size_t> vector_memory = std::nullopt) {
    server_ = Must(
        Server::Start({.data = data_, .listen = "127.0.0.1:0", .vector_memory = vector_memory}));
    client_ = std::make_unique<Client>(ClientOptions{.server = server_->address()});
  }

  void Load(std::string_view collection, size_t count) {
    auto create = About<v1::CreateCollectionRequest>(collection);
    create.set_dimension(rows_.cols());
    Must(client_->Call(create));
    Client loader({.server = server_->address()});  // Or searches would queue behind its batches.
    Upserter upserter(loader, About<v1::UpsertRequest>(collection));
    for (size_t i = 0; i < count; ++i) QCHECK_OK(upserter.Add(RecordOf(i)));
    QCHECK_OK(upserter.Flush());
  }

  // Until the raw version's plan has caught up with the load, so that nothing runs behind a timing.
  void AwaitPlan() {
    const auto request = About<v1::DescribeVersionRequest>();
    while (count_ > 8192 && 2 * Must(client_->Call(request)).version().plan().count() < count_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  // Until the server has planned the version again for its traffic, with a graph if that pays.
  void BecomeBusy() {
    const auto request = About<v1::DescribeCollectionRequest>();
    const auto revision = [&] { return Must(client_->Call(request)).collection().revision(); };
    const uint64_t before = revision();
    Search(0, Demand::kQueriesWhenBusy);
    while (count_ >= kFewestRowsForGraph && revision() == before) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  uint32_t Fit() {
    auto fit = About<v1::FitRequest>();
    fit.set_spec("zca");
    return Must(WaitForJob(*client_, "bench", Must(client_->Call(fit)).job().id())).version();
  }

  void Refit() {
    auto promote = About<v1::PromoteRequest>();
    promote.set_version(absl::StrCat(Fit()));
    Must(client_->Call(promote));
    Search(0, 1);
  }

  void Search(size_t first, size_t count) {
    auto request = About<v1::SearchRequest>();
    for (size_t q = first; q < first + count; ++q) {
      const auto query = queries_[q % queries_.rows()];
      request.add_queries()->mutable_vector()->mutable_values()->Assign(query.begin(), query.end());
    }
    Must(isotrope::Search(*client_, std::move(request)));
  }

  // Each client sends one query after another for as long as `meanwhile` takes.
  void ReportLatency(const std::string& name, size_t clients, const auto& meanwhile) {
    std::vector<std::vector<double>> times(clients);
    std::atomic<size_t> next = 0;
    const double seconds = Seconds([&] {
      std::vector<std::jthread> threads;
      for (std::vector<double>& mine : times) {
        threads.emplace_back([&](const std::stop_token& stop) {
          while (!stop.stop_requested()) mine.push_back(Seconds([&] { Search(next++, 1); }));
        });
      }
      meanwhile();
    });
    std::vector<double> all;
    for (const std::vector<double>& some : times) all.insert(all.end(), some.begin(), some.end());
    std::ranges::sort(all);
    Report(name + "_qps", all.size() / seconds);
    Report(name + "_p50_ms", 1e3 * all.at(all.size() / 2));
    Report(name + "_p99_ms", 1e3 * all.at(all.size() * 99 / 100));
  }

  const Matrix rows_ = ReadNpy(absl::GetFlag(FLAGS_rows));
  const Matrix queries_ = ReadNpy(absl::GetFlag(FLAGS_queries));
  const size_t count_ = std::min(absl::GetFlag(FLAGS_count), rows_.rows());
  const std::filesystem::path data_ = absl::GetFlag(FLAGS_data);
  std::unique_ptr<Server> server_;
  std::unique_ptr<Client> client_;
  nlohmann::ordered_json results_;
};

}  // namespace
}  // namespace isotrope::bench

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  isotrope::bench::Bench().Run();
}
