#include "server/metrics.h"

#include <algorithm>
#include <map>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "isotrope/v1/search_service.pb.h"
#include "lib/base/machine.h"
#include "lib/service/engine.h"
#include "prometheus/counter.h"
#include "prometheus/histogram.h"
#include "prometheus/text_serializer.h"
#include "server/gauges.h"

namespace isotrope {

struct Metrics::Counts {
  struct Queries {
    std::weak_ptr<Collection> collection;
    size_t answered = 0;
    size_t empty = 0;
  };

  const absl::Time started = absl::Now();
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& requests = prometheus::BuildCounter()
                                                          .Name("isotrope_requests_total")
                                                          .Help("Calls that have ended.")
                                                          .Register(registry);
  prometheus::Family<prometheus::Histogram>& durations =
      prometheus::BuildHistogram()
          .Name("isotrope_request_duration_seconds")
          .Help("From an admitted call's arrival to its reply.")
          .Register(registry);

  absl::Mutex mu;
  std::map<CollectionId, Queries> queries ABSL_GUARDED_BY(mu);
};

Metrics::Metrics() : counts_(std::make_unique<Counts>()) {}
Metrics::~Metrics() = default;

void Metrics::CountCall(const CallRecord& call, absl::StatusCode code) {
  static const prometheus::Histogram::BucketBoundaries kSeconds = {
      0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60};
  const std::string method(call.method.name());
  counts_->requests
      .Add({{"method", method},
            {"transport", std::string(call.transport)},
            {"code", absl::StatusCodeToString(code)}})
      .Increment();
  // Refusals are quick, and would make an overloaded server look fast.
  if (call.request == nullptr) return;
  counts_->durations.Add({{"method", method}}, kSeconds).Observe(absl::ToDoubleSeconds(call.took));
}

void Metrics::CountQueries(Engine& engine, const google::protobuf::Message& request,
                           const google::protobuf::Message& response) {
  const auto* search = google::protobuf::DynamicCastMessage<v1::SearchRequest>(&request);
  if (search == nullptr) return;
  const auto collection = engine.Find(search->collection());
  if (!collection.ok()) return;
  const auto& results = static_cast<const v1::SearchResponse&>(response).results();
  const size_t empty = std::ranges::count(results, 0, &v1::SearchResult::hits_size);

  absl::MutexLock lock(counts_->mu);
  const auto [entry, added] = counts_->queries.try_emplace((*collection)->info().id, *collection);
  entry->second.answered += results.size();
  entry->second.empty += empty;
  if (!added) return;
  std::erase_if(counts_->queries, [](const auto& old) { return old.second.collection.expired(); });
}

std::string Metrics::Scrape(bool ready, Engine* engine, const std::deque<Lane>* lanes) const {
  Readings readings;
  readings.Gauge("isotrope_ready", "Whether the server takes calls.", ready ? 1 : 0);
  readings.Gauge("isotrope_build_info", "Always 1.", 1, {{"version", ISOTROPE_VERSION}});
  readings.Gauge("isotrope_memory_used_bytes", "Resident memory.", ResidentMemory());
  readings.Gauge("process_start_time_seconds", "When the server started.",
                 absl::ToUnixSeconds(counts_->started));
  if (engine != nullptr) {
    ReadGauges(*engine, readings);
    const auto refusals = [&](const char* reason, size_t count) {
      readings.Counter("isotrope_refusals_total", "Work refused for want of room.", count,
                       {{"reason", reason}});
    };
    refusals("memory", engine->memory().refusals());
    for (const Lane& lane : *lanes) {
      refusals("queue", lane.refusals());
      readings.Gauge("isotrope_requests_in_flight", "Calls that wait or run.", lane.in_flight(),
                     {{"lane", std::string(lane.name())}});
    }
    for (const auto& collection : engine->List()) {
      Counts::Queries queries;
      if (absl::MutexLock lock(counts_->mu); counts_->queries.contains(collection->info().id)) {
        queries = counts_->queries[collection->info().id];
      }
      const prometheus::Labels labels = {{"collection", collection->info().name}};
      readings.Counter("isotrope_search_queries_total", "Queries that Search answered.",
                       queries.answered, labels);
      readings.Counter("isotrope_search_empty_results_total", "Queries that had no hit.",
                       queries.empty, labels);
    }
  }
  const prometheus::TextSerializer text;
  return text.Serialize(counts_->registry.Collect()) +
         text.Serialize(readings.registry().Collect());
}

}  // namespace isotrope
