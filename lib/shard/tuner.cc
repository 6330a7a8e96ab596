#include "lib/shard/tuner.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "absl/status/status_macros.h"

namespace isotrope {
namespace {

// A trial is a sample, so it must beat the target by this many of its standard errors.
constexpr double kCaution = 1;

// The share of the allowed misses that go to partitions not scanned; the rest go to rows not
// rescored. Recall is dearer to buy by reach than by margin.
constexpr double kShareForReach = 0.65;

VersionIndex AtEffort(const VersionIndex& index, Effort effort) {
  auto plan = std::make_shared<Plan>(*index.recipe().plan);
  plan->effort = effort;
  return index.With({index.recipe().transform, std::move(plan)});
}

constexpr int kRungs = 32;
constexpr size_t kShortestWalkLimit = 2048;

// With a margin that loses a quarter of the allowed misses at most, even where no row stands out.
Effort ReachRung(int rung, double recall) {
  return {static_cast<float>(std::sqrt(-2 * std::log(1 - recall)) - 0.4),
          0.04f * std::exp2(rung / 6.f)};
}

double RecallByReach(double recall) { return 1 - kShareForReach * (1 - recall); }

bool Meets(const Trial::Outcome& outcome, double recall) {
  return outcome.recall - kCaution * outcome.standard_error >= recall;
}

}  // namespace

absl::StatusOr<Tuner> Tuner::For(const VersionIndex& index, const Rows& rows, Task& task) {
  task.Begin("searching exactly");
  ABSL_ASSIGN_OR_RETURN(Trial records, Trial::OfRecords(index, rows, task));
  ABSL_ASSIGN_OR_RETURN(Trial blends, Trial::OfBlends(index, rows, task));
  return Tuner(std::move(records), std::move(blends));
}

absl::StatusOr<Effort> Tuner::Least(const VersionIndex& index, Ladder ladder, double recall,
                                    Task& task) const {
  int low = 0;
  int high = kRungs - 1;
  while (low < high) {
    const int middle = (low + high) / 2;
    const VersionIndex trying = AtEffort(index, ladder(middle));
    bool enough = true;
    for (const Trial* trial : {&records_, &blends_}) {
      if (!enough) break;
      ABSL_ASSIGN_OR_RETURN(const Trial::Outcome outcome, trial->Run(trying, task));
      enough = Meets(outcome, recall);
    }
    if (enough) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return ladder(high);
}

absl::StatusOr<bool> Tuner::PartitionsPay(const VersionIndex& index, double recall,
                                          double most_scanned, Task& task) const {
  task.Begin("measuring recall");
  const auto rows = static_cast<double>(index.recipe().plan->rows);
  for (int low = 0, high = kRungs; low < high;) {
    const int middle = (low + high) / 2;
    ABSL_ASSIGN_OR_RETURN(const Trial::Outcome outcome,
                          records_.Run(AtEffort(index, ReachRung(middle, recall)), task));
    const bool enough = Meets(outcome, RecallByReach(recall));
    if (enough == (outcome.scanned <= most_scanned * rows)) return enough;
    if (enough) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return false;
}

absl::StatusOr<TunedIndex> Tuner::Tune(const VersionIndex& index, double recall, Task& task) const {
  task.Begin("measuring recall");
  const Plan& plan = *index.recipe().plan;
  Effort effort;
  if (!plan.scans()) {
    const auto candidates = [](int rung) { return Effort{.reach = std::exp2(rung / 3.f)}; };
    ABSL_ASSIGN_OR_RETURN(effort, Least(index, candidates, recall, task));
  } else {
    if (plan.centres.rows() > 1) {
      const auto reaches = [&](int rung) { return ReachRung(rung, recall); };
      ABSL_ASSIGN_OR_RETURN(effort, Least(index, reaches, RecallByReach(recall), task));
    }
    const auto margins = [&](int rung) { return Effort{0.5f + rung / 9.f, effort.reach}; };
    ABSL_ASSIGN_OR_RETURN(effort, Least(index, margins, recall, task));
  }
  if (plan.method == kGraphMethod) return TuneWalk(AtEffort(index, effort), recall, task);
  return Measure(index, effort, task);
}

absl::StatusOr<TunedIndex> Tuner::TuneWalk(const VersionIndex& index, double recall,
                                           Task& task) const {
  task.Begin("measuring recall");
  Effort effort{index.recipe().plan->effort.margin, index.recipe().plan->effort.reach};
  // So a query that the graph does not suit costs at most twice what the scan would have.
  ABSL_ASSIGN_OR_RETURN(const Trial::Outcome scan, records_.Run(AtEffort(index, effort), task));
  effort.longest_walk =
      std::max(kShortestWalkLimit, static_cast<size_t>(scan.cost() / Trial::kCostOfEstimate));
  const auto slacks = [&](int rung) {
    return Effort{effort.margin, effort.reach, 0.008f * std::exp2(rung / 5.f), effort.longest_walk};
  };
  ABSL_ASSIGN_OR_RETURN(effort, Least(index, slacks, recall, task));
  return Measure(index, effort, task);
}

absl::StatusOr<TunedIndex> Tuner::Measure(const VersionIndex& index, Effort effort,
                                          Task& task) const {
  VersionIndex tuned = AtEffort(index, effort);
  ABSL_ASSIGN_OR_RETURN(const Trial::Outcome easy, records_.Run(tuned, task));
  ABSL_ASSIGN_OR_RETURN(const Trial::Outcome hard, blends_.Run(tuned, task));
  return TunedIndex{std::move(tuned), std::min(easy.recall, hard.recall), easy};
}

}  // namespace isotrope
