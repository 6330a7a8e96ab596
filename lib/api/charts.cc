#include "lib/api/charts.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/filter/payload.h"
#include "lib/service/calibration.h"
#include "lib/service/limits.h"
#include "lib/service/relevant_pairs.h"
#include "lib/stats/projection.h"
#include "lib/text/excerpt.h"
#include "lib/transform/batches.h"

namespace isotrope::api {
namespace {

constexpr size_t kDefaultProjectedRecords = 1500;
constexpr size_t kCaptionBytes = 160;
constexpr int kRelevantPairBins = 40;
constexpr size_t kMostMeasuredThresholds = 4096;

void CountInBins(std::span<const float> cosines, v1::Histogram& histogram) {
  const auto [low, high] = std::ranges::minmax(cosines);
  histogram.set_low(low);
  histogram.set_high(high);
  auto& counts = *histogram.mutable_counts();
  counts.resize(kRelevantPairBins, 0);
  for (const float cosine : cosines) {
    const float place = high > low ? (cosine - low) / (high - low) : 0;
    ++counts[std::min(static_cast<int>(place * kRelevantPairBins), kRelevantPairBins - 1)];
  }
}

}  // namespace

absl::Status Project(Call call, const v1::ProjectRequest& request, v1::ProjectResponse& response) {
  const size_t size = request.has_records() ? request.records() : kDefaultProjectedRecords;
  ABSL_RETURN_IF_ERROR(CheckRange("records", size, 1, limits::kSampledRecords));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->catalogue->Resolve(request.version()));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *snapshot, request));
  ABSL_ASSIGN_OR_RETURN(const auto records, scope.matching().Sample(size, /*seed=*/0, call.task));
  if (records.empty()) return Unmet("there is no record to project");
  ABSL_ASSIGN_OR_RETURN(Matrix rows, MapAll(version->transform(), VectorsOf(records), call.task));
  ABSL_ASSIGN_OR_RETURN(const Projection projection,
                        Projection::Of(std::move(rows), request.centred(), call.task));

  for (size_t r = 0; r < records.size(); ++r) {
    v1::ProjectedRecord& point = *response.add_records();
    point.set_id(records[r].id);
    point.set_x(projection.coordinates[0][r]);
    point.set_y(projection.coordinates[1][r]);
    point.set_text(Excerpt(records[r].text, kCaptionBytes));
    if (request.group_field().empty()) continue;
    point.set_group(Excerpt(PayloadName(records[r].payload, request.group_field()).value_or(""),
                            kCaptionBytes));
  }
  response.set_x_share(projection.shares[0]);
  response.set_y_share(projection.shares[1]);
  response.set_version(version->number());
  return absl::OkStatus();
}

absl::Status GetRelevantPairs(Call call, const v1::GetRelevantPairsRequest& request,
                              v1::GetRelevantPairsResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->catalogue->Resolve(request.version()));
  ABSL_ASSIGN_OR_RETURN(const auto set, snapshot->catalogue->FindEvaluationSet(request.set()));
  ABSL_ASSIGN_OR_RETURN(const std::vector<float> cosines,
                        RelevantCosines(*snapshot, *version, set->labels(), call.task));
  CountInBins(cosines, *response.mutable_histogram());
  response.set_pairs(cosines.size());
  response.set_held_out(version->about.report().saw_labels());
  response.set_version(version->number());
  return absl::OkStatus();
}

absl::Status MeasureThresholds(Call call, const v1::MeasureThresholdsRequest& request,
                               v1::MeasureThresholdsResponse& response) {
  ABSL_RETURN_IF_ERROR(
      CheckRange("the number of thresholds", request.z_size(), 1, kMostMeasuredThresholds));
  for (const double z : request.z()) ABSL_RETURN_IF_ERROR(CheckFinite("z", z));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(request.version()));
  v1::ThresholdGoal goal;
  goal.set_set(request.set());
  goal.mutable_baseline()->set_kind(v1::BASELINE_KIND_CORPUS);
  ABSL_ASSIGN_OR_RETURN(const Calibrator calibrator,
                        Calibrator::For(*snapshot, *version, goal, call.task));
  ABSL_ASSIGN_OR_RETURN(const eval::ThresholdCurve curve,
                        calibrator.CurveUnder(*goal.mutable_baseline(), call.task));
  for (const double z : request.z()) *response.add_points() = curve.At(z);
  response.set_version(version->number());
  return absl::OkStatus();
}

}  // namespace isotrope::api
