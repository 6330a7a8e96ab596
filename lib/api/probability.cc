#include "lib/api/probability.h"

#include <optional>
#include <string>
#include <vector>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/eval/probability_curve.h"
#include "lib/kernel/features.h"
#include "lib/service/baselines.h"
#include "lib/service/limits.h"
#include "lib/service/probability.h"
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

absl::StatusOr<v1::ProbabilityCurve> FitCurveOnFeedback(Call call, const Snapshot& snapshot,
                                                        v1::ProbabilityCurve curve,
                                                        std::optional<double> width) {
  const RelevanceNotes notes{call.engine.store(), snapshot.info->id, curve.version()};
  ABSL_ASSIGN_OR_RETURN(const auto hits, notes.Read(curve.baseline()));
  ABSL_ASSIGN_OR_RETURN(const auto fitted, eval::FitProbabilityCurve(hits, width));
  curve.MergeFrom(fitted);
  curve.set_sampling(
      "Hits chosen as those in the feedback were. If people judge only the first "
      "hits, or only those they liked, it holds for those alone.");
  *curve.mutable_create_time() = ToTimestamp();
  return curve;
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
  curve.set_set(request.set());
  curve.set_k(request.k());
  ABSL_ASSIGN_OR_RETURN(curve, request.feedback()
                                   ? FitCurveOnFeedback(call, *snapshot, curve, width)
                                   : FitCurveOnSet(*snapshot, *version, curve, width, call.task));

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
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  VersionNumber number = 0;
  const auto remove = [&](const Snapshot& now, Batch& batch) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Version* version, now.catalogue->Resolve(request.version()));
    number = version->number();
    CatalogueWriter(batch).RemoveProbability(number);
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(Write(*collection, response, remove));
  return RelevanceNotes{call.engine.store(), collection->info().id, number}.RemoveAll();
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
