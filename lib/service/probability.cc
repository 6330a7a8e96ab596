#include "lib/service/probability.h"

#include <vector>

#include "absl/status/status_macros.h"
#include "lib/base/errors.h"
#include "lib/eval/probability_curve.h"
#include "lib/service/calibration.h"
#include "lib/service/timestamps.h"

namespace isotrope {

absl::StatusOr<v1::ProbabilityCurve> FitCurveOnSet(const Snapshot& snapshot, const Version& version,
                                                   const v1::ProbabilityCurve& like,
                                                   std::optional<double> width, Task& task) {
  v1::ProbabilityCurve curve;
  curve.set_version(version.number());
  *curve.mutable_baseline() = like.baseline();
  ABSL_ASSIGN_OR_RETURN(const auto set, snapshot.catalogue->FindEvaluationSet(like.set()));
  v1::ThresholdGoal goal;
  goal.set_set(set->summary().name());
  ABSL_ASSIGN_OR_RETURN(const Calibrator calibrator,
                        Calibrator::For(snapshot, version, goal, task, like.k()));
  ABSL_ASSIGN_OR_RETURN(const auto results,
                        calibrator.ResultsUnder(*curve.mutable_baseline(), task));
  std::vector<kernel::Event> hits;
  size_t unanswerable = 0;
  for (size_t query = 0; query < results.size(); ++query) {
    unanswerable += !results[query].answerable;
    for (const auto& [z, relevant] : results[query].hits) hits.push_back({z, relevant, query});
  }
  curve.set_set(goal.set());
  curve.set_k(calibrator.k());
  curve.set_sampling(
      absl::StrCat("The first ", calibrator.k(), " hits of unfiltered vector searches like the ",
                   results.size(), " of set ", goal.set(), ", of which ", unanswerable,
                   " have no answer. A hit that the set does not judge counts as not relevant."));
  ABSL_ASSIGN_OR_RETURN(const auto fitted, eval::FitProbabilityCurve(hits, width));
  curve.MergeFrom(fitted);
  *curve.mutable_create_time() = ToTimestamp();
  return curve;
}

absl::Status CarryProbability(Collection& collection, VersionNumber from, VersionNumber to,
                              Task& task) {
  const SnapshotPtr snapshot = collection.Current();
  const v1::ProbabilityCurve* old = snapshot->catalogue->ProbabilityOf(from);
  if (old == nullptr || snapshot->catalogue->ProbabilityOf(to) != nullptr) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(absl::StrCat(to)));
  const absl::StatusOr<v1::ProbabilityCurve> curve =
      old->set().empty() ? Unmet("that one was fitted on feedback")
                         : FitCurveOnSet(*snapshot, *version, *old, std::nullopt, task);
  ABSL_RETURN_IF_ERROR(task.Check());
  if (!curve.ok()) {
    return Unmet("searches with min_probability would fail: version ", to,
                 " has no probability curve, and cannot get one like version ", from, "'s (",
                 curve.status().message(), "); fit one for it, or remove version ", from, "'s");
  }
  const auto store = [&](const Snapshot& now, Batch& batch) {
    CatalogueWriter(batch).PutProbability(*curve);
    return now.catalogue->Resolve(absl::StrCat(to)).status();
  };
  return collection.Change(store).status();
}

}  // namespace isotrope
