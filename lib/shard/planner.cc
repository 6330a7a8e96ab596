#include "lib/shard/planner.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "lib/base/errors.h"
#include "lib/index/centres.h"
#include "lib/shard/sample.h"
#include "lib/shard/tuner.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

// Below this, scanning every code takes no longer than choosing partitions.
constexpr size_t kFewestRowsToPartition = 1 << 16;
constexpr size_t kFewestRowsPerPartition = 256;
constexpr size_t kSampleRowsPerPartition = 32;
constexpr size_t kFewestSampleRows = 2048;

// Partitions are dropped if a query still scans this share of the rows: whitened text often has
// too few clusters for them to pay for their upkeep.
constexpr double kMostScannedShare = 0.4;

// A graph takes six times the memory of the scan's codes.
constexpr double kMostCostWithGraph = 0.8;

size_t PartitionsFor(size_t rows) {
  if (rows < kFewestRowsToPartition) return 1;
  return std::min(rows / kFewestRowsPerPartition, static_cast<size_t>(4 * std::sqrt(rows)));
}

class Planner {
 public:
  Planner(std::shared_ptr<const Transform> transform, const IndexGoal& goal, const Rows& rows,
          uint64_t revision, Task& task)
      : transform_(std::move(transform)),
        goal_(goal),
        rows_(rows),
        revision_(revision),
        task_(task) {}

  absl::StatusOr<PlannedIndex> Run() {
    const bool automatic = goal_.method == kAutoMethod;
    if (goal_.method == kExactMethod || (automatic && rows_.count() < kFewestRowsToScan)) {
      ABSL_ASSIGN_OR_RETURN(VersionIndex index, Build({}));
      return Exact(index);
    }
    if (!automatic && goal_.method != kScanMethod && goal_.method != kGraphMethod) {
      ABSL_ASSIGN_OR_RETURN(const VersionIndex index, Build({.method = goal_.method}));
      ABSL_ASSIGN_OR_RETURN(const Tuner tuner, Tuner::For(index, rows_, task_));
      ABSL_ASSIGN_OR_RETURN(const TunedIndex tuned, tuner.Tune(index, goal_.recall, task_));
      return PlannedIndex{tuned.index, tuned.recall, tuned.rescored};
    }

    ABSL_ASSIGN_OR_RETURN(TunedIndex tuned, BestScan());
    const bool may_walk = automatic && goal_.is_busy && rows_.count() >= kFewestRowsForGraph;
    if (may_walk || goal_.method == kGraphMethod) {
      ABSL_ASSIGN_OR_RETURN(tuned, WithGraphIfItPays(tuned));
    }
    const bool worse =
        tuned.recall < goal_.recall || tuned.cost > static_cast<double>(rows_.count());
    if (automatic && worse) return Exact(tuned.index);
    return PlannedIndex{tuned.index, tuned.recall, tuned.rescored};
  }

 private:
  absl::StatusOr<VersionIndex> Build(Plan plan) {
    plan.revision = revision_;
    plan.rows = rows_.count();
    plan.tried_graph = goal_.is_busy;
    task_.Begin("indexing");
    return VersionIndex::Build({transform_, std::make_shared<Plan>(std::move(plan))}, rows_, task_);
  }

  PlannedIndex Exact(const VersionIndex& index) const {
    return {index.With({transform_, std::make_shared<Plan>(Plan{.revision = revision_,
                                                                .tried_graph = goal_.is_busy})}),
            /*recall=*/1, static_cast<double>(rows_.count())};
  }

  absl::StatusOr<VersionIndex> BuildScan(size_t partitions) {
    task_.Begin("partitioning");
    const size_t size = std::max(kFewestSampleRows, partitions * kSampleRowsPerPartition);
    ABSL_ASSIGN_OR_RETURN(const Matrix sample,
                          MapAll(*transform_, SampleVectors(rows_, size, /*seed=*/0), task_));
    ABSL_ASSIGN_OR_RETURN(Matrix centres, FindCentres(sample, partitions, task_));
    return Build({.method = std::string(kScanMethod), .centres = std::move(centres)});
  }

  absl::StatusOr<TunedIndex> BestScan() {
    const size_t partitions = PartitionsFor(rows_.count());
    ABSL_ASSIGN_OR_RETURN(VersionIndex index, BuildScan(partitions));
    ABSL_ASSIGN_OR_RETURN(tuner_, Tuner::For(index, rows_, task_));
    if (partitions > 1) {
      ABSL_ASSIGN_OR_RETURN(const bool pay,
                            tuner_->PartitionsPay(index, goal_.recall, kMostScannedShare, task_));
      if (!pay) {
        ABSL_ASSIGN_OR_RETURN(index, BuildScan(1));
      }
    }
    return tuner_->Tune(index, goal_.recall, task_);
  }

  absl::StatusOr<TunedIndex> WithGraphIfItPays(const TunedIndex& scan) {
    task_.Begin("linking");
    ABSL_ASSIGN_OR_RETURN(const VersionIndex index, scan.index.WithGraph(rows_, task_));
    ABSL_ASSIGN_OR_RETURN(const TunedIndex graph, tuner_->TuneWalk(index, goal_.recall, task_));
    const bool pays =
        graph.recall >= goal_.recall && graph.cost < kMostCostWithGraph * graph.cost_without_graph;
    return pays || goal_.method == kGraphMethod ? graph : scan;
  }

  std::shared_ptr<const Transform> transform_;
  const IndexGoal& goal_;
  const Rows& rows_;
  uint64_t revision_;
  Task& task_;
  std::optional<Tuner> tuner_;
};

}  // namespace

absl::Status IndexGoal::Validate(size_t dimension) const {
  if (!(recall >= 0.5 && recall <= 0.999)) {
    return Invalid("recall_target must be from 0.5 to 0.999, got ", recall,
                   "; for a recall of 1 use the exact index");
  }
  if (method == kAutoMethod || method == kScanMethod || method == kGraphMethod ||
      method == kExactMethod) {
    return absl::OkStatus();
  }
  return FactoryIndex::Validate(method, dimension);
}

absl::StatusOr<PlannedIndex> PlanIndex(std::shared_ptr<const Transform> transform,
                                       const IndexGoal& goal, const Rows& rows, uint64_t revision,
                                       Task& task) {
  return Planner(std::move(transform), goal, rows, revision, task).Run();
}

}  // namespace isotrope
