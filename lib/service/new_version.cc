#include "lib/service/new_version.h"

#include <cmath>
#include <utility>

#include "lib/base/errors.h"
#include "lib/service/baselines.h"
#include "lib/service/indexing.h"
#include "lib/service/jobs.h"
#include "lib/service/limits.h"
#include "lib/service/timestamps.h"
#include "lib/transform/batches.h"
#include "lib/transform/fit.h"

namespace isotrope {
namespace {

// A mean fitted on vectors of other lengths would not centre these at all.
absl::Status CheckLengths(const Snapshot& snapshot, const Transform& transform) {
  if (transform.parameters().normalize || snapshot.count() == 0) return absl::OkStatus();
  std::vector<VectorRef> vectors = snapshot.AllVectors();
  const auto median = vectors.begin() + std::ssize(vectors) / 2;
  std::ranges::nth_element(vectors, median, {}, &VectorRef::inverse_length);
  return About(transform.CheckLength(*median), "a typical record of this collection");
}

// Fills in the statistics before and after, which also readies them for the first search.
absl::Status Measure(const Snapshot& snapshot, const StagedIndexes& staged, v1::FitReport& report,
                     Task& task) {
  task.Begin("measuring pairs");
  Snapshot preview{snapshot.info, snapshot.revision, snapshot.catalogue};
  for (size_t i = 0; i < snapshot.shards.size(); ++i) {
    preview.shards.push_back(snapshot.shards[i].With(staged.version, staged.by_shard[i]));
  }
  ABSL_ASSIGN_OR_RETURN(const auto before, snapshot.StoredMoments(Scaling::kUnitLength, task));
  ABSL_ASSIGN_OR_RETURN(const auto after, preview.CorpusUnder(staged.version, task));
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

}  // namespace

absl::StatusOr<Draft> FitDraft(const Snapshot& source, const Spec& spec, size_t sample,
                               uint64_t seed, Task& task) {
  Draft draft;
  v1::FitReport& report = *draft.about.mutable_report();
  if (spec.kind == TransformKind::kRaw) {
    draft.transform = std::make_shared<Transform>(Transform::Identity(source.info->dimension));
    draft.about.set_spec(spec.ToString());
    report.set_condition_number(1);
    return draft;
  }

  task.Begin("summing");
  const bool whole = sample == 0 || sample >= source.count();
  const std::vector<VectorRef> vectors =
      whole ? source.AllVectors() : VectorsOf(source.Sample(sample, seed));
  std::shared_ptr<const Moments> moments;
  if (whole) {
    ABSL_ASSIGN_OR_RETURN(moments, source.StoredMoments(ScalingFor(spec), task));
  } else {
    ABSL_ASSIGN_OR_RETURN(Moments sum,
                          MomentsOf(vectors, source.info->dimension, ScalingFor(spec), task));
    moments = std::make_shared<Moments>(std::move(sum));
  }
  task.Begin("decomposing");
  ABSL_ASSIGN_OR_RETURN(const Spectrum spectrum, SpectrumFor(spec, *moments));
  ABSL_ASSIGN_OR_RETURN(FittedTransform fitted, Fit(spec, spectrum, LengthRange::Of(vectors)));

  draft.transform = std::make_shared<Transform>(std::move(fitted.transform));
  draft.about.set_spec(fitted.spec.ToString());
  report.set_rows(spectrum.rows);
  report.set_source_collection(source.info->name);
  report.set_seed(seed);
  report.set_shrinkage(fitted.spec.regularisation.shrinkage.value_or(0));
  report.set_condition_number(fitted.condition_number);
  report.set_rank(spectrum.rank);
  return draft;
}

absl::Status AddVersion(Collection& collection, Draft draft, const v1::Job& job, absl::Time started,
                        Task& task) {
  const auto layout = collection.HoldLayout();
  const SnapshotPtr snapshot = collection.Current();
  v1::Version& about = draft.about;
  ABSL_RETURN_IF_ERROR(CheckLengths(*snapshot, *draft.transform));
  ABSL_ASSIGN_OR_RETURN(StagedIndexes staged, PlanVersion(*snapshot, draft.transform, about, task));
  if (about.plan().measured_recall() < about.index().recall_target()) {
    return Unmet("index ", Quoted(about.index().kind()), " reaches a recall of only ",
                 about.plan().measured_recall(), ", below the target of ",
                 about.index().recall_target(), "; lower the target or choose another index");
  }
  ABSL_RETURN_IF_ERROR(Measure(*snapshot, staged, *about.mutable_report(), task));

  task.Begin("publishing");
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
    writer.PutJob(ended);
    return absl::OkStatus();
  };
  return collection.Change(publish, &staged).status();
}

absl::Status CheckRoomForVersion(const Snapshot& snapshot) {
  if (snapshot.catalogue->versions.size() < limits::kVersions) return absl::OkStatus();
  return Exhausted("versions of one collection", limits::kVersions);
}

}  // namespace isotrope
