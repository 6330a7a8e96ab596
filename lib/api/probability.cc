#include "lib/api/probability.h"

#include <optional>
#include <string>
#include <vector>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/eval/probability_curve.h"
#include "lib/kernel/features.h"
#include "lib/service/baselines.h"
#include "lib/service/calibration.h"
#include "lib/service/limits.h"
#include "lib/service/relevance.h"
#include "lib/service/timestamps.h"

namespace isotrope::api {
namespace {

// No cosine is further than this from a mean, in the least standard deviation that gives a z.
constexpr double kFurthestZ = 2e6;

// As a search would resolve it.
absl::StatusOr<v1::BaselineChoice> ResolveBaseline(const Snapshot& snapshot, const Version& version,
                                                   const v1::BaselineChoice& asked, Task& task) {
  const v1::VersionThreshold* by_default = snapshot.catalogue->ThresholdOf(version.number());
  const bool use_default = asked.ByteSizeLong() == 0 && by_default != nullptr;
  ABSL_ASSIGN_OR_RETURN(
      const Baselines baselines,
      Baselines::Choose(snapshot, version, use_default ? by_default->baseline() : asked,
                        Baselines::Default::kQueryIfProvisional, task));
  return baselines.choice();
}

// Each of these gives the labelled hits, and says in `curve` how they were sampled.
absl::StatusOr<std::vector<kernel::Event>> HitsFromFeedback(Call call, const Snapshot& snapshot,
                                                            v1::ProbabilityCurve& curve) {
  curve.set_sampling(
      "Hits chosen as those in the feedback were. If people judge only the first "
      "hits, or only those they liked, it holds for those alone.");
  return RelevanceNotes{call.engine.store(), snapshot.info->id, curve.version()}.Read(
      curve.baseline());
}

absl::StatusOr<std::vector<kernel::Event>> HitsFromSet(Call call, const Snapshot& snapshot,
                                                       const Version& version,
                                                       const v1::FitProbabilityRequest& request,
                                                       v1::ProbabilityCurve& curve) {
  ABSL_ASSIGN_OR_RETURN(const auto set, snapshot.catalogue->FindEvaluationSet(request.set()));
  v1::ThresholdGoal goal;
  goal.set_set(set->summary().name());
  ABSL_ASSIGN_OR_RETURN(const Calibrator calibrator,
                        Calibrator::For(snapshot, version, goal, call.task, request.k()));
  ABSL_ASSIGN_OR_RETURN(const auto results,
                        calibrator.ResultsUnder(*curve.mutable_baseline(), call.task));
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
  return hits;
}

}  // namespace

absl::Status FitProbability(Call call, const v1::FitProbabilityRequest& request,
                            v1::FitProbabilityResponse& response) {
  if (request.feedback() && (!request.set().empty() || request.has_k())) {
    return Invalid("feedback takes the place of a set and its k; give one or the other");
  }
  if (request.has_k()) {
    ABSL_RETURN_IF_ERROR(CheckRange("k", request.k(), 1, limits::kEvaluationK));
  }
  std::optional<double> width;
  if (request.has_width()) {
    ABSL_RETURN_IF_ERROR(kernel::CheckWidth(width.emplace(request.width())));
  }
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  const SnapshotPtr snapshot = collection->Current();
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(request.version()));

  v1::ProbabilityCurve& curve = *response.mutable_curve();
  curve.set_version(version->number());
  ABSL_ASSIGN_OR_RETURN(*curve.mutable_baseline(),
                        ResolveBaseline(*snapshot, *version, request.baseline(), call.task));
  ABSL_ASSIGN_OR_RETURN(
      const auto hits, request.feedback() ? HitsFromFeedback(call, *snapshot, curve)
                                          : HitsFromSet(call, *snapshot, *version, request, curve));
  ABSL_ASSIGN_OR_RETURN(const auto fitted, eval::FitProbabilityCurve(hits, width));
  curve.MergeFrom(fitted);
  *curve.mutable_create_time() = ToTimestamp();

  const auto store = [&](const Snapshot& now, Batch& batch) {
    if (!request.dry_run()) CatalogueWriter(batch).PutProbability(curve);
    return now.catalogue->Resolve(absl::StrCat(curve.version())).status();
  };
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr after, collection->Change(store));
  response.set_revision(after->revision);
  return absl::OkStatus();
}

absl::Status GetProbability(Call call, const v1::GetProbabilityRequest& request,
                            v1::GetProbabilityResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->catalogue->Resolve(request.version()));
  const v1::ProbabilityCurve* curve = snapshot->catalogue->ProbabilityOf(version->number());
  if (curve != nullptr) *response.mutable_curve() = *curve;
  return absl::OkStatus();
}

absl::Status DeleteProbability(Call call, const v1::DeleteProbabilityRequest& request,
                               v1::DeleteProbabilityResponse& response) {
  return Write(call, request, response, [&](const Snapshot& now, Batch& batch) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Version* version, now.catalogue->Resolve(request.version()));
    CatalogueWriter(batch).RemoveProbability(version->number());
    return RelevanceNotes{call.engine.store(), now.info->id, version->number()}.RemoveAll();
  });
}

absl::Status RecordRelevance(Call call, const v1::RecordRelevanceRequest& request,
                             v1::RecordRelevanceResponse&) {
  if (request.version().empty()) return Invalid("name the version that answered the search");
  ABSL_RETURN_IF_ERROR(CheckRange("the number of hits", request.hits_size(), 1, limits::kK));
  for (size_t i = 0; const v1::Relevance& hit : request.hits()) {
    const bool whole = !hit.query().empty() && !hit.id().empty() && hit.has_z();
    ABSL_RETURN_IF_ERROR(About(whole ? CheckBetween("z", hit.z(), -kFurthestZ, kFurthestZ)
                                     : Invalid("it needs a query, an id and a z"),
                               "hit ", i++));
  }
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, call.engine.Read(request.collection(), 0));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(request.version()));
  ABSL_ASSIGN_OR_RETURN(const v1::BaselineChoice baseline,
                        ResolveBaseline(*snapshot, *version, request.baseline(), call.task));
  return RelevanceNotes{call.engine.store(), snapshot->info->id, version->number()}.Add(
      baseline, request.hits());
}

}  // namespace isotrope::api
