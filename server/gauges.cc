#include "server/gauges.h"

#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "lib/api/drift.h"
#include "lib/service/engine.h"
#include "prometheus/counter.h"
#include "prometheus/gauge.h"

namespace isotrope {
namespace {

// Baselines may lag behind a bulk load. A scrape leaves them out rather than time out.
constexpr absl::Duration kLongestScrape = absl::Seconds(2);

void ReadJobs(Engine& engine, const Collection& collection, const Snapshot& snapshot,
              Readings& readings) {
  std::map<int, int> counts;
  for (const auto& [id, job] : snapshot.catalogue->jobs) {
    ++counts[engine.jobs().Describe(collection, job).state()];
  }
  for (int state = v1::JOB_STATE_QUEUED; state <= v1::JobState_MAX; ++state) {
    const auto name = absl::StripPrefix(v1::JobState_Name(state), "JOB_STATE_");
    readings.Gauge("isotrope_jobs", "The jobs that ListJobs shows.", counts[state],
                   {{"collection", snapshot.info->name}, {"state", absl::AsciiStrToLower(name)}});
  }
}

void ReadDrift(const Snapshot& snapshot, const char* of, const std::optional<v1::Drift>& drift,
               Readings& readings) {
  if (!drift) return;
  const prometheus::Labels labels = {{"collection", snapshot.info->name}, {"of", of}};
  readings.Gauge("isotrope_drift_detected", "Whether the latest check found drift.",
                 drift->drifted() ? 1 : 0, labels);
  readings.Gauge("isotrope_drift_p_value", "That check's p-value.", drift->p_value(), labels);
  readings.Gauge("isotrope_drift_effect", "The size of the change.", drift->effect(), labels);
}

void ReadCollection(const Collection& collection, const Snapshot& snapshot, Task& task,
                    Readings& readings) {
  const auto gauge = [&](const char* name, const char* help, double value) {
    readings.Gauge(name, help, value, {{"collection", snapshot.info->name}});
  };
  gauge("isotrope_collection_records", "Records.", snapshot.count());
  gauge("isotrope_collection_revision", "The write counter.", snapshot.revision);
  gauge("isotrope_collection_damaged", "Records and entries that are left out until a repair.",
        collection.left_out());

  const auto live = snapshot.ResolveLoaded(kLiveLabel);
  if (!live.ok()) return;
  const v1::Version version = snapshot.catalogue->Describe(**live);
  gauge("isotrope_live_version", "The number of the live version.", version.number());
  gauge("isotrope_recall_target", "The recall asked of the live index.",
        version.index().recall_target());
  gauge("isotrope_recall_measured", "The live index's recall when it was planned.",
        version.plan().measured_recall());
  if (version.plan().has_sampled_recall()) {
    gauge("isotrope_recall_sampled", "The live index's recall on real queries.",
          version.plan().sampled_recall());
  }

  if (snapshot.count() < 2 || !task.Check().ok()) return;
  const auto corpus = snapshot.CorpusUnder(version.number(), task);
  if (!corpus.ok() || !(*corpus)->baseline.has_z()) return;
  gauge("isotrope_baseline_mean", "The mean cosine between random pairs.",
        (*corpus)->baseline.mean);
  gauge("isotrope_baseline_stddev", "The spread of that cosine.", (*corpus)->baseline.stddev);
}

}  // namespace

void Readings::Gauge(const std::string& name, const std::string& help, double value,
                     const prometheus::Labels& labels) {
  prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Set(value);
}

void Readings::Counter(const std::string& name, const std::string& help, double value,
                       const prometheus::Labels& labels) {
  prometheus::BuildCounter().Name(name).Help(help).Register(registry_).Add(labels).Increment(value);
}

void ReadGauges(Engine& engine, Readings& readings) {
  const MemoryBudget& memory = engine.memory();
  readings.Gauge("isotrope_memory_reserved_bytes", "Promised to work under way.",
                 memory.reserved());
  readings.Gauge("isotrope_memory_budget_bytes", "The most to use and reserve.", memory.limit());
  readings.Gauge("isotrope_threads", "Computing threads.", engine.pool().size());
  if (const Node* node = engine.node()) {
    readings.Gauge("isotrope_store_up", "Whether this node reaches PostgreSQL.",
                   node->store_is_up() ? 1 : 0);
  }

  Task task(engine.pool(), Priority::kBackground, Task::After(kLongestScrape));
  for (const auto& collection : engine.List()) {
    const SnapshotPtr snapshot = collection->Current();
    ReadCollection(*collection, *snapshot, task, readings);
    ReadJobs(engine, *collection, *snapshot, readings);
    ReadDrift(*snapshot, "records", api::LatestDrift(engine, *snapshot), readings);
    ReadDrift(*snapshot, "queries", api::LatestQueryDrift(engine, *snapshot), readings);
  }
}

}  // namespace isotrope
