#include "lib/shard/tuner.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"

namespace isotrope {
namespace {

// A trial is a sample, so it must beat the target by this many of its standard errors.
constexpr double kCaution = 1;

// The share of the allowed misses that go to partitions not scanned; the rest go to rows not
// rescored. Recall is dearer to buy by reach than by margin.
constexpr double kShareForReach = 0.65;

constexpr int kRungs = 32;
constexpr size_t kShortestWalkLimit = 2048;
// Real questions have neighbours in more places than any trial's.
constexpr float kSlackForRealQueries = 0.04f;
constexpr float kLeastSlack = 0.02f;

// With a margin that loses a quarter of the allowed misses at most, even where no row stands out.
Effort ReachRung(int rung, double recall) {
  return {static_cast<float>(std::sqrt(-2 * std::log(1 - recall)) - 0.4),
          0.04f * std::exp2(rung / 6.f)};
}

double RecallByReach(double recall) { return 1 - kShareForReach * (1 - recall); }

bool Meets(const Trial::Outcome& outcome, double recall) {
  return outcome.recall - kCaution * outcome.standard_error >= recall;
}

using Ladder = absl::FunctionRef<Effort(int)>;

absl::StatusOr<Effort> Least(const VersionIndex& index, std::span<const Trial> trials,
                             Ladder ladder, double recall, Task& task) {
  int low = 0;
  int high = kRungs - 1;
  while (low < high) {
    const int middle = (low + high) / 2;
    const VersionIndex trying = index.AtEffort(ladder(middle));
    bool enough = true;
    for (const Trial& trial : trials) {
      if (!enough) break;
      ABSL_ASSIGN_OR_RETURN(const Trial::Outcome outcome, trial.Run(trying, task));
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

absl::StatusOr<TunedIndex> Measure(const VersionIndex& index, std::span<const Trial> trials,
                                   Task& task) {
  TunedIndex tuned{index, /*recall=*/1};
  const auto on_topic = static_cast<double>(std::ranges::count_if(trials, &Trial::is_on_topic));
  for (const Trial& trial : trials) {
    ABSL_ASSIGN_OR_RETURN(const Trial::Outcome outcome, trial.Run(index, task));
    tuned.recall = std::min(tuned.recall, outcome.recall);
    if (!trial.is_on_topic()) continue;
    tuned.rescored += outcome.rescored / on_topic;
    tuned.cost += outcome.cost() / on_topic;
  }
  return tuned;
}

}  // namespace

absl::StatusOr<Tuner> Tuner::For(const VersionIndex& index, const Rows& rows, Task& task) {
  task.Begin("searching exactly");
  ABSL_ASSIGN_OR_RETURN(Trial records, Trial::OfRecords(index, rows, task));
  ABSL_ASSIGN_OR_RETURN(Trial blends, Trial::OfBlends(index, rows, task));
  return Tuner(rows, {std::move(records), std::move(blends)});
}

absl::StatusOr<bool> Tuner::PartitionsPay(const VersionIndex& index, double recall,
                                          double most_scanned, Task& task) const {
  task.Begin("measuring recall");
  const auto rows = static_cast<double>(index.recipe().plan->rows);
  for (int low = 0, high = kRungs; low < high;) {
    const int middle = (low + high) / 2;
    ABSL_ASSIGN_OR_RETURN(const Trial::Outcome outcome,
                          trials_.front().Run(index.AtEffort(ReachRung(middle, recall)), task));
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
    ABSL_ASSIGN_OR_RETURN(effort, Least(index, trials_, candidates, recall, task));
  } else {
    if (plan.centres.rows() > 1) {
      const auto reaches = [&](int rung) { return ReachRung(rung, recall); };
      ABSL_ASSIGN_OR_RETURN(effort, Least(index, trials_, reaches, RecallByReach(recall), task));
    }
    const auto margins = [&](int rung) { return Effort{0.5f + rung / 9.f, effort.reach}; };
    ABSL_ASSIGN_OR_RETURN(effort, Least(index, trials_, margins, recall, task));
  }
  return Measure(index.AtEffort(effort), trials_, task);
}

absl::StatusOr<TunedIndex> Tuner::TuneWalk(const VersionIndex& index, double recall,
                                           Task& task) const {
  task.Begin("measuring recall");
  ABSL_ASSIGN_OR_RETURN(Trial paraphrases, Trial::OfParaphrases(index, *rows_, task));
  const std::vector<Trial> trials = {std::move(paraphrases), trials_.front(), trials_.back()};
  Effort effort{index.recipe().plan->effort.margin, index.recipe().plan->effort.reach};
  // So a query that the graph does not suit costs at most twice what the scan would have.
  ABSL_ASSIGN_OR_RETURN(const TunedIndex scan, Measure(index.AtEffort(effort), trials, task));
  effort.longest_walk =
      std::max(kShortestWalkLimit, static_cast<size_t>(scan.cost / Trial::kCostOfEstimate));
  const auto slacks = [&](int rung) {
    effort.slack = kLeastSlack * std::exp2(rung / 7.f);
    return effort;
  };
  ABSL_ASSIGN_OR_RETURN(effort, Least(index, trials, slacks, recall, task));
  effort.slack += kSlackForRealQueries;
  ABSL_ASSIGN_OR_RETURN(TunedIndex tuned, Measure(index.AtEffort(effort), trials, task));
  tuned.cost_without_graph = scan.cost;
  return tuned;
}

}  // namespace isotrope
