#include "lib/service/calibration.h"

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/evaluation.h"

namespace isotrope::api {
namespace {

absl::Status CheckGoal(const v1::ThresholdGoal& goal) {
  ABSL_RETURN_IF_ERROR(CheckBetween("precision", goal.precision(), 0, 1));
  ABSL_RETURN_IF_ERROR(CheckBetween("recall", goal.recall(), 0, 1));
  ABSL_RETURN_IF_ERROR(CheckBetween("rejection", goal.rejection(), 0, 1));
  return CheckBetween("answered", goal.answered(), 0, 1);
}

std::vector<v1::BaselineChoice> EveryBaseline(const Catalogue& catalogue) {
  std::vector<v1::BaselineChoice> all;
  all.emplace_back().set_kind(v1::BASELINE_KIND_CORPUS);
  all.emplace_back().set_kind(v1::BASELINE_KIND_QUERY);
  for (const auto& [name, set] : catalogue.reference_sets)
    all.emplace_back().set_reference_set(name);
  return all;
}

absl::StatusOr<v1::DefaultThreshold> ForLoadedVersions(const Snapshot& snapshot,
                                                       v1::ThresholdGoal goal, Task& task) {
  const Catalogue& catalogue = *snapshot.catalogue;
  if (!eval::HasFigures(goal)) {
    return Invalid("a goal needs a precision, a recall, a rejection or an answered share");
  }
  ABSL_ASSIGN_OR_RETURN(const auto set, catalogue.FindEvaluationSet(goal.set()));
  goal.set_set(set->summary().name());
  const Version& live = catalogue.live();
  v1::DefaultThreshold threshold;
  for (const auto& [number, version] : catalogue.versions) {
    if (!version->about.loaded()) continue;
    const auto worked_out = WorkOutThreshold(snapshot, *version, goal, task);
    if (version.get() == &live) {
      ABSL_RETURN_IF_ERROR(worked_out.ok() ? CheckReached(*worked_out, goal) : worked_out.status());
    }
    if (worked_out.ok()) *threshold.add_versions() = *worked_out;
  }
  ABSL_RETURN_IF_ERROR(task.Check());
  *threshold.mutable_goal() = goal;
  return threshold;
}

}  // namespace

absl::Status Calibrate(Call call, const v1::CalibrateRequest& request,
                       v1::CalibrateResponse& response) {
  const v1::ThresholdGoal& goal = request.goal();
  ABSL_RETURN_IF_ERROR(CheckGoal(goal));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(request.version()));
  ABSL_ASSIGN_OR_RETURN(const Calibrator calibrator,
                        Calibrator::For(*snapshot, *version, goal, call.task));
  std::vector<v1::BaselineChoice> baselines = {goal.baseline()};
  if (goal.baseline().ByteSizeLong() == 0) baselines = EveryBaseline(*snapshot->catalogue);
  for (v1::BaselineChoice& baseline : baselines) {
    ABSL_ASSIGN_OR_RETURN(const auto curve, calibrator.CurveUnder(baseline, call.task));
    v1::Calibration& calibration = *response.add_calibrations();
    *calibration.mutable_baseline() = baseline;
    for (const v1::ThresholdPoint& point : curve.Points()) *calibration.add_curve() = point;
    if (const auto point = curve.Reaching(goal); point && eval::HasFigures(goal)) {
      *calibration.mutable_recommended() = *point;
    }
  }
  response.set_version(version->number());
  return absl::OkStatus();
}

absl::Status SetDefaultThreshold(Call call, const v1::SetDefaultThresholdRequest& request,
                                 v1::SetDefaultThresholdResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckGoal(request.goal()));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, call.engine.Read(request.collection(), 0));
  if (request.has_goal()) {
    ABSL_ASSIGN_OR_RETURN(*response.mutable_threshold(),
                          ForLoadedVersions(*snapshot, request.goal(), call.task));
  }
  return Write(call, request, response, [&](const Snapshot& now, Batch& batch) {
    if (!now.catalogue->JudgesAs(*snapshot->catalogue)) {
      return absl::AbortedError("live or a set changed meanwhile; set the threshold again");
    }
    CatalogueWriter(batch).PutThreshold(response.threshold());
    return absl::OkStatus();
  });
}

absl::Status GetDefaultThreshold(Call call, const v1::GetDefaultThresholdRequest& request,
                                 v1::GetDefaultThresholdResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  const Catalogue& catalogue = *snapshot->catalogue;
  if (!catalogue.threshold.has_goal()) return absl::OkStatus();
  *response.mutable_threshold()->mutable_goal() = catalogue.threshold.goal();
  for (const v1::VersionThreshold& threshold : catalogue.threshold.versions()) {
    if (catalogue.versions.contains(threshold.version())) {
      *response.mutable_threshold()->add_versions() = threshold;
    }
  }
  return absl::OkStatus();
}

}  // namespace isotrope::api
