// Recall against speed for one shard, in process. Every time includes transforming the query.

#include <array>
#include <fstream>
#include <memory>
#include <thread>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"
#include "hwy/targets.h"
#include "isotrope/v1/filter.pb.h"
#include "lib/shard/planner.h"
#include "lib/shard/selection.h"
#include "lib/shard/tuner.h"
#include "lib/transform/batches.h"
#include "lib/transform/fit.h"
#include "lib/transform/safetensors.h"
#include "tests/bench/common.h"

ABSL_FLAG(std::string, rows, "", "The records, as .npy");
ABSL_FLAG(std::string, queries, "", "The queries, as .npy");
ABSL_FLAG(std::string, spec, "raw", "The transform");
ABSL_FLAG(std::string, export_to, "", "Where to write the transform, for the peers");
ABSL_FLAG(std::vector<std::string>, targets,
          (std::vector<std::string>{"0.85", "0.92", "0.96", "0.993"}),
          "Recall targets to sweep, after the default one");
ABSL_FLAG(std::vector<std::string>, ks, (std::vector<std::string>{"10", "100"}), "Values of k");
ABSL_FLAG(std::vector<std::string>, kept, {}, "Also filter, keeping so many rows in a thousand");
ABSL_FLAG(bool, graph, true, "Also build the graph that a busy version may get, and sweep it");
ABSL_FLAG(int, runs, 2, "Time each point this often and keep the best, as for the peers");
ABSL_FLAG(bool, avx2, false, "Use no instruction set above AVX2");

namespace isotrope::bench {
namespace {

using Results = std::vector<std::vector<Match>>;

constexpr float kLeastSlack = 0.01f;
constexpr float kTie = 1e-5f;  // The peers' recall allows the same.

Rows LoadRows(const Matrix& vectors) {
  Rows::Editor editor{Rows(vectors.cols())};
  for (size_t i = 0; i < vectors.rows(); ++i) {
    editor.Upsert(
        {absl::StrCat(i), vectors[i], "", absl::StrCat(R"({"slot":)", i * 7919 % 1000, "}")}, 1);
  }
  return std::move(editor).Finish();
}

Transform FitTransform(const Spec& spec, const Rows& rows, Task& task) {
  if (spec.kind == TransformKind::kRaw) return Transform::Identity(rows.dimension());
  const auto vectors = rows.Vectors(RowsBetween(rows.live(), 0, rows.end()));
  const Moments moments = Must(MomentsOf(vectors, rows.dimension(), ScalingFor(spec), task));
  return Must(Fit(spec, Must(SpectrumFor(spec, moments)), LengthRange::Of(vectors))).transform;
}

struct Searcher {
  Results Search(const VersionIndex& index, size_t first, size_t count, SearchOptions options,
                 Task& task) const {
    std::vector<VectorRef> vectors;
    for (size_t q = first; q < first + count; ++q) vectors.push_back(VectorRef::Of(queries[q]));
    const MappedQueries mapped = Must(index.recipe().transform->MapQueries(vectors, task));
    return Must(index.Search(rows, mapped, std::vector(count, kNoRow), options, task));
  }

  nlohmann::ordered_json Measure(const VersionIndex& index, size_t k, const Results& truth) const {
    const int runs = absl::GetFlag(FLAGS_runs);
    SearchCost cost;
    const Results found = Search(index, 0, queries.rows(), {.k = k, .cost = &cost}, pooled);
    size_t good = 0;
    for (size_t q = 0; q < found.size(); ++q) {
      const float least = truth[q][k - 1].score - kTie;
      good += std::ranges::count_if(found[q], [&](Match match) { return match.score >= least; });
    }
    const double batched =
        BestSeconds(runs, [&] { Search(index, 0, queries.rows(), {.k = k}, pooled); });
    const auto n = static_cast<double>(queries.rows());
    // As many as the peers get: a quarter of a second's worth.
    const auto in_time =
        static_cast<size_t>(0.25 * n / batched / std::thread::hardware_concurrency());
    const size_t singles = std::min(std::clamp<size_t>(in_time, 50, 500), queries.rows());
    const double single = BestSeconds(runs, [&] {
      Task alone;
      for (size_t q = 0; q < singles; ++q) Search(index, q, 1, {.k = k}, alone);
    });
    return {{"k", k},
            {"recall", good / n / k},
            {"batched_qps", n / batched},
            {"single_qps", singles / single},
            {"scanned", cost.scanned / n},
            {"walked", cost.walked / n},
            {"rescored", cost.rescored / n},
            {"partitions", cost.partitions / n}};
  }

  const Rows& rows;
  const Matrix& queries;
  Task& pooled;
};

void Run() {
  if (absl::GetFlag(FLAGS_avx2)) hwy::DisableTargets(HWY_AVX2 - 1);
  const Rows rows = LoadRows(ReadNpy(absl::GetFlag(FLAGS_rows)));
  const Matrix queries = ReadNpy(absl::GetFlag(FLAGS_queries));
  const Spec spec = Must(Spec::Parse(absl::GetFlag(FLAGS_spec), rows.dimension()));
  Pool pool(std::thread::hardware_concurrency());
  Task task(pool, Priority::kForeground);

  std::shared_ptr<const Transform> transform;
  const double fit_seconds =
      Seconds([&] { transform = std::make_shared<Transform>(FitTransform(spec, rows, task)); });
  std::ofstream(absl::GetFlag(FLAGS_export_to), std::ios::binary) << ToSafetensors(*transform, {});
  std::optional<VersionIndex> index;
  const double build_seconds = Seconds([&] {
    index = Must(PlanIndex(transform, {}, rows, 1, task)).index;
    Must(index->moments().At(*transform, rows, task));  // A version cannot give z without them.
  });
  Print({{"fit_seconds", fit_seconds},
         {"build_seconds", build_seconds},
         {"bytes_per_row", static_cast<double>(index->bytes()) / rows.count()},
         {"method", index->recipe().plan->method},
         {"partitions", index->recipe().plan->centres.rows()}});

  const double map_seconds = BestSeconds(3, [&] {
    Task alone;
    for (size_t q = 0; q < queries.rows(); ++q) {
      Must(transform->MapQueries(std::array{VectorRef::Of(queries[q])}, alone));
    }
  });
  Print({{"transform_microseconds", 1e6 * map_seconds / queries.rows()}});

  std::vector<size_t> ks;
  for (const std::string& k : absl::GetFlag(FLAGS_ks)) ks.push_back(std::stoul(k));
  const Searcher searcher{rows, queries, task};
  const Results truth =
      searcher.Search(*index, 0, queries.rows(), {.k = std::ranges::max(ks), .exact = true}, task);
  const auto report = [&](const VersionIndex& tuned, const std::string& setting) {
    double recall = 0;
    for (const size_t k : ks) {
      nlohmann::ordered_json point = searcher.Measure(tuned, k, truth);
      point["setting"] = setting;
      const Effort& effort = tuned.recipe().plan->effort;
      point["effort"] = {effort.margin, effort.reach, effort.slack, effort.longest_walk};
      Print(point);
      recall = std::max<double>(recall, point["recall"]);
    }
    return recall;
  };
  report(*index, "default");
  for (const std::string& kept : absl::GetFlag(FLAGS_kept)) {
    v1::Filter filter;
    filter.set_json(absl::StrCat(R"({"slot": {"$lt": )", kept, "}}"));
    const Rows view = rows.Only(Must(Select(rows, Must(Predicate::Of(filter)), task)));
    const Searcher filtered{view, queries, task};
    nlohmann::ordered_json point = filtered.Measure(
        *index, ks.front(),
        filtered.Search(*index, 0, queries.rows(), {.k = ks.front(), .exact = true}, task));
    point["kept"] = std::stoi(kept);
    point["select_seconds"] =
        BestSeconds(3, [&] { Must(Select(rows, Must(Predicate::Of(filter)), task)); });
    Print(point);
  }
  if (!index->recipe().plan->scans()) return;
  const Tuner tuner = Must(Tuner::For(*index, rows, task));
  for (const std::string& target : absl::GetFlag(FLAGS_targets)) {
    report(Must(tuner.Tune(*index, std::stod(target), task)).index, "recall_target=" + target);
  }
  if (!absl::GetFlag(FLAGS_graph)) return;

  std::optional<VersionIndex> graph;
  const double graph_seconds = Seconds([&] {
    graph =
        Must(tuner.TuneWalk(Must(index->WithGraph(rows, task)), IndexGoal().recall, task)).index;
  });
  Print({{"graph_seconds", graph_seconds},
         {"graph_bytes_per_row", static_cast<double>(graph->bytes()) / rows.count()}});
  report(*graph, "graph");
  for (Effort effort = graph->recipe().plan->effort; effort.slack > kLeastSlack;) {
    effort.slack -= std::max(effort.slack / 5, 0.015f);
    effort.slack = std::max(effort.slack, kLeastSlack);
    if (report(graph->AtEffort(effort), absl::StrCat("slack=", effort.slack)) < 0.94) break;
  }
}

}  // namespace
}  // namespace isotrope::bench

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  isotrope::bench::Run();
}
