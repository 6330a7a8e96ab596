#include "lib/service/new_version.h"

#include <cmath>
#include <utility>

#include "lib/base/errors.h"
#include "lib/eval/lessons.h"
#include "lib/service/baselines.h"
#include "lib/service/calibration.h"
#include "lib/service/indexing.h"
#include "lib/service/jobs.h"
#include "lib/service/limits.h"
#include "lib/service/origin.h"
#include "lib/service/timestamps.h"
#include "lib/transform/batches.h"
#include "lib/transform/fit.h"

namespace isotrope {
namespace {

// A mean fitted on vectors of other lengths would not centre these at all.
absl::Status CheckLengths(const Snapshot& snapshot, const Transform& transform, Task& task) {
  if (transform.parameters().normalize || snapshot.count() == 0) return absl::OkStatus();
  constexpr size_t kRecordsForMedian = 1024;
  ABSL_ASSIGN_OR_RETURN(const auto sample, snapshot.Sample(kRecordsForMedian, /*seed=*/0, task));
  std::vector<VectorRef> vectors = VectorsOf(sample);
  const auto median = vectors.begin() + std::ssize(vectors) / 2;
  std::ranges::nth_element(vectors, median, {}, &VectorRef::inverse_length);
  return About(transform.CheckLength(*median), "a typical record of this collection");
}

// The snapshot as it will be with the staged version, which has no number yet. Reference sets
// remember their moments by that number, so the preview has its own.
SnapshotPtr Preview(const Snapshot& snapshot, const StagedIndexes& staged) {
  auto catalogue = std::make_shared<Catalogue>(*snapshot.catalogue);
  for (auto& [name, set] : catalogue->reference_sets)
    set = std::make_shared<ReferenceSet>(set->vectors);
  auto preview = std::make_shared<Snapshot>(snapshot.info, snapshot.revision, std::move(catalogue));
  for (size_t i = 0; i < snapshot.shards.size(); ++i) {
    preview->shards.push_back(snapshot.shards[i].With(staged.version, staged.by_shard[i]));
  }
  preview->remote = snapshot.remote;
  if (preview->remote) {
    preview->remote->staged =
        std::make_shared<stored::Transform>(ToStored(*staged.by_shard.front().recipe().transform));
  }
  return preview;
}

// The version's own z for the default threshold, if there is one. Missing the goal is only a
// warning here: the gate refuses it.
std::optional<v1::VersionThreshold> ThresholdFor(const Snapshot& preview, Draft& draft,
                                                 Task& task) {
  if (!preview.catalogue->threshold.has_goal()) return std::nullopt;
  task.Begin("calibrating");
  const auto threshold = WorkOutThreshold(preview, {draft.about, {draft.transform}},
                                          preview.catalogue->threshold.goal(), task);
  if (threshold.ok() && threshold->has_point()) return *threshold;
  draft.about.mutable_report()->add_warnings(
      threshold.ok()
          ? "It cannot reach the default threshold's goal."
          : absl::StrCat("It has no default threshold: ", threshold.status().message(), "."));
  return std::nullopt;
}

// Fills in the statistics before and after, which also readies them for the first search.
absl::Status Measure(const Snapshot& snapshot, const Snapshot& preview, VersionNumber staged,
                     v1::FitReport& report, Task& task) {
  task.Begin("measuring pairs");
  ABSL_ASSIGN_OR_RETURN(const auto before, snapshot.StoredMoments(Scaling::kUnitLength, task));
  ABSL_ASSIGN_OR_RETURN(const auto after, preview.CorpusUnder(staged, task));
  *report.mutable_before() = ToProto(Baseline::Within(*before), v1::BASELINE_KIND_CORPUS);
  *report.mutable_after() = ToProto(after->baseline, v1::BASELINE_KIND_CORPUS);

  if (IsProvisional(*snapshot.info, snapshot.count(), report)) {
    report.mutable_after()->set_provisional(true);
    report.add_warnings(absl::StrCat(
        "Fitted on ", report.rows(), " rows for ", snapshot.info->dimension, " dimensions, fewer ",
        "than ten each: statistics are provisional, and searches default to the query baseline."));
  }
  const int64_t zeros = after->moments->count() - std::llround(after->moments->Trace());
  if (zeros > 0) {
    report.add_warnings(absl::StrCat("The transform sends ", zeros, " of the records to zero; ",
                                     "their cosine with everything is 0."));
  }
  return absl::OkStatus();
}

// Records written after the rows were taken are new, even if the job had to wait.
absl::Status CompleteOrigin(const Snapshot& snapshot, Draft& draft, Task& task) {
  // Never another collection's rows, which must be gone when that is dropped.
  if (draft.origin.rows() == 0 || draft.about.report().source_collection() != snapshot.info->name) {
    ABSL_ASSIGN_OR_RETURN(draft.origin, SampleOrigin(snapshot, /*seed=*/0, task));
    draft.origin.set_revision(snapshot.revision);
  }
  return AddFingerprints(snapshot, draft.origin.revision(), draft.origin, task);
}

}  // namespace

absl::StatusOr<Fitter> FitterOn(const FitRows& rows, Scaling scaling, Task& task) {
  task.Begin("summing");
  const Snapshot& source = rows.source;
  if (rows.sample == 0 || rows.sample >= source.count()) {
    ABSL_ASSIGN_OR_RETURN(auto moments, source.StoredMoments(scaling, task));
    ABSL_ASSIGN_OR_RETURN(const LengthRange lengths, source.Lengths(task));
    return Fitter(std::move(moments), lengths);
  }
  ABSL_ASSIGN_OR_RETURN(const auto sample, source.Sample(rows.sample, rows.seed, task));
  const std::vector<VectorRef> vectors = VectorsOf(sample);
  ABSL_ASSIGN_OR_RETURN(Moments moments, MomentsOf(vectors, source.info->dimension, scaling, task));
  return Fitter(std::make_shared<Moments>(std::move(moments)), LengthRange::Of(vectors));
}

absl::StatusOr<Draft> FitDraft(const FitRows& rows, const Spec& spec, const eval::Testbed& labelled,
                               Task& task, Fitter* fitter) {
  Draft draft;
  v1::FitReport& report = *draft.about.mutable_report();
  if (spec.kind == TransformKind::kRaw) {
    draft.transform = std::make_shared<Transform>(Transform::Identity(rows.source.info->dimension));
    draft.about.set_spec(spec.ToString());
    report.set_condition_number(1);
    return draft;
  }

  std::optional<Fitter> own;
  if (fitter == nullptr) {
    ABSL_ASSIGN_OR_RETURN(own, FitterOn(rows, ScalingFor(spec), task));
    fitter = &*own;
  }
  if (spec.needs_labels()) {
    ABSL_ASSIGN_OR_RETURN(Lessons lessons,
                          eval::Learn(labelled.Choosing(), ScalingFor(spec), task));
    fitter->Teach(std::move(lessons));
    report.set_saw_labels(true);
  }
  task.Begin("decomposing");
  ABSL_ASSIGN_OR_RETURN(Fitted fitted, fitter->Fit(spec));

  draft.transform = std::make_shared<Transform>(std::move(fitted.transform));
  draft.about.set_spec(fitted.spec.ToString());
  report.set_rows(fitted.spectrum->rows);
  report.set_source_collection(rows.source.info->name);
  report.set_seed(rows.seed);
  report.set_shrinkage(fitted.spec.regularisation.shrinkage.value_or(0));
  report.set_condition_number(fitted.condition_number);
  report.set_rank(fitted.spectrum->rank);
  ABSL_ASSIGN_OR_RETURN(draft.origin, SampleOrigin(rows.source.whole(), rows.seed, task));
  draft.origin.set_revision(rows.source.revision);
  return draft;
}

absl::Status AddVersion(Collection& collection, Draft draft, const v1::Job& job, absl::Time started,
                        Task& task, std::optional<Collection::Decision> also) {
  const auto layout = collection.HoldLayout();
  const SnapshotPtr snapshot = collection.Current();
  v1::Version& about = draft.about;
  ABSL_RETURN_IF_ERROR(CheckLengths(*snapshot, *draft.transform, task));
  ABSL_ASSIGN_OR_RETURN(StagedIndexes staged, PlanVersion(*snapshot, draft.transform, about, task));
  const SnapshotPtr preview = Preview(*snapshot, staged);
  ABSL_RETURN_IF_ERROR(Measure(*snapshot, *preview, staged.version, *about.mutable_report(), task));
  std::optional<v1::VersionThreshold> threshold = ThresholdFor(*preview, draft, task);

  task.Begin("publishing");
  ABSL_RETURN_IF_ERROR(CompleteOrigin(*snapshot, draft, task));
  const auto publish = [&](const Snapshot& now, Batch& batch) -> absl::Status {
    ABSL_RETURN_IF_ERROR(task.Check());
    ABSL_RETURN_IF_ERROR(CheckRoomForVersion(now));
    stored::Counters counters = now.catalogue->counters;
    staged.version = counters.last_version() + 1;
    counters.set_last_version(staged.version);
    about.set_number(staged.version);
    about.set_loaded(true);
    about.set_output_dimension(draft.transform->output_dimension());
    about.mutable_report()->set_seconds(absl::ToDoubleSeconds(absl::Now() - started));
    *about.mutable_create_time() = ToTimestamp();
    v1::Job ended = Jobs::Ended(job, absl::OkStatus());
    ended.set_version(staged.version);

    CatalogueWriter writer(batch);
    writer.PutCounters(counters);
    writer.PutTransform(staged.version, *draft.transform);
    writer.PutVersion(about, *staged.by_shard.front().recipe().plan);
    writer.PutOrigin(staged.version, draft.origin);
    // Or each later fit, promoted or not, would end an alarm under raw.
    if (now.catalogue->origins.empty()) writer.PutOrigin(kRawVersion, draft.origin);
    if (job.id() != 0) writer.PutJob(ended);
    if (threshold && now.catalogue->JudgesAs(*snapshot->catalogue)) {
      threshold->set_version(staged.version);
      writer.PutThreshold(WithThreshold(now.catalogue->threshold, *threshold));
    }
    return also ? (*also)(now, batch) : absl::OkStatus();
  };
  return collection.Change(publish, &staged).status();
}

absl::Status CheckRoomForVersion(const Snapshot& snapshot) {
  if (snapshot.catalogue->versions.size() < limits::kVersions) return absl::OkStatus();
  return Exhausted("versions of one collection", limits::kVersions);
}

}  // namespace isotrope
