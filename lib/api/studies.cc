// The jobs that judge transforms: Evaluate and Tune.

#include <utility>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/evaluation.h"
#include "lib/api/evaluation_sets.h"
#include "lib/service/indexing.h"
#include "lib/service/limits.h"
#include "lib/service/origin.h"
#include "lib/service/study.h"

namespace isotrope::api {
namespace {

absl::StatusOr<Study> PrepareStudy(SnapshotPtr snapshot, const v1::Study& asked, bool may_store,
                                   Task& task) {
  Study study{.snapshot = snapshot};
  ABSL_ASSIGN_OR_RETURN(study.confidence, ConfidenceOf(asked));
  ABSL_RETURN_IF_ERROR(CheckMeasure(asked.measure()));
  std::shared_ptr<stored::EvaluationSet> given;
  if (asked.has_labels()) {
    std::string name = asked.set();
    if (name.empty() && snapshot->catalogue->evaluation_sets.empty()) name = "default";
    if (!may_store) name.clear();
    if (snapshot->catalogue->evaluation_sets.contains(name)) {
      return absl::AlreadyExistsError(absl::StrCat(
          "set ", Quoted(name), " exists, and gates promotions; ",
          "name it without labels to use it, or replace it with put-set (PutEvaluationSet)"));
    }
    study.store_set = !name.empty();
    if (study.store_set) {
      ABSL_RETURN_IF_ERROR(CheckName("evaluation set", name));
    }
    study.set = given = std::make_shared<stored::EvaluationSet>();
    ABSL_ASSIGN_OR_RETURN(*given, CheckLabels(*snapshot->info, name, asked.labels()));
    given->mutable_labels()->mutable_measure()->MergeFrom(asked.measure());
  } else {
    ABSL_ASSIGN_OR_RETURN(study.set, snapshot->catalogue->FindEvaluationSet(asked.set()));
  }
  ABSL_ASSIGN_OR_RETURN(study.matched, MatchedSet::Of(*snapshot, *study.set, task));
  ABSL_ASSIGN_OR_RETURN(study.measure, study.matched.Resolve(asked.measure()));
  if (given != nullptr) *given->mutable_summary() = study.matched.summary;
  return study;
}

// The labels of a variant in another collection: its own, or the first collection's if those hold
// no vectors, or else its stored set.
absl::StatusOr<Study> StudyElsewhere(Call call, const v1::Variant& variant, const Study& first) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot,
                        call.engine.Read(variant.collection(), /*min_revision=*/0));
  v1::Study asked = variant.study();
  if (const v1::EvaluationSet& labels = first.set->labels();
      asked.ByteSizeLong() == 0 && labels.queries().empty()) {
    *asked.mutable_labels() = labels;
    asked.mutable_labels()->clear_unanswerable();
    asked.mutable_labels()->set_encoder(snapshot->info->encoder);
  }
  return PrepareStudy(snapshot, asked, /*may_store=*/false, call.task);
}

absl::StatusOr<std::vector<Variant>> VariantsOf(Call call, const v1::EvaluateRequest& request,
                                                const Study& study) {
  ABSL_RETURN_IF_ERROR(
      CheckRange("the number of variants", request.variants_size(), 0, limits::kVariants));
  std::vector<Variant> variants;
  for (const v1::Variant& asked : request.variants()) {
    Variant& variant = variants.emplace_back();
    if (!asked.collection().empty()) {
      if (variants.size() == 1)
        return Invalid("the first variant must be of the request's own collection");
      absl::StatusOr<Study> elsewhere = StudyElsewhere(call, asked, study);
      ABSL_RETURN_IF_ERROR(About(elsewhere.status(), "in collection ", Quoted(asked.collection())));
      variant.elsewhere = std::make_shared<Study>(*std::move(elsewhere));
    }
    const Snapshot& snapshot = *(variant.elsewhere ? *variant.elsewhere : study).snapshot;
    if (asked.has_spec()) {
      ABSL_ASSIGN_OR_RETURN(variant.source, Spec::Parse(asked.spec(), snapshot.info->dimension));
    } else {
      ABSL_ASSIGN_OR_RETURN(variant.source, snapshot.catalogue->Resolve(asked.version()));
    }
  }
  if (!variants.empty()) return variants;
  const Catalogue& catalogue = *study.snapshot->catalogue;
  const Version& live = catalogue.live();
  variants.emplace_back(&live);
  for (const auto& [number, version] : catalogue.versions) {
    if (version.get() != &live && version->about.loaded()) variants.emplace_back(version.get());
  }
  return variants;
}

// Commits a study's job with its report, its set if that is new, and the draft if there is one.
absl::Status Conclude(Collection& collection, const Study& study, v1::Job job, Tuned result,
                      absl::Time started, Task& task, const stored::Origin* raw_origin = nullptr) {
  job.set_reported(true);
  const auto record = [&](const Snapshot& now, Batch& batch) {
    // A set of that name may have been stored while the job ran.
    const bool store =
        study.store_set && !now.catalogue->evaluation_sets.contains(study.set->summary().name());
    result.report.set_stored_set(store);
    CatalogueWriter(batch).PutReport(job.id(), result.report);
    return store ? StoreSet(*now.catalogue, *study.set, batch) : absl::OkStatus();
  };
  if (result.draft) {
    Draft& draft = *result.draft;
    ABSL_ASSIGN_OR_RETURN(*draft.about.mutable_index(),
                          ResolveIndexOptions({}, draft.transform->output_dimension()));
    return AddVersion(collection, std::move(draft), job, started, task, record);
  }
  const auto end = [&](const Snapshot& now, Batch& batch) -> absl::Status {
    ABSL_RETURN_IF_ERROR(task.Check());
    if (raw_origin != nullptr) CatalogueWriter(batch).PutOrigin(kRawVersion, *raw_origin);
    CatalogueWriter(batch).PutJob(Jobs::Ended(job, absl::OkStatus()));
    return record(now, batch);
  };
  return collection.Change(end).status();
}

absl::Status CheckBudget(const v1::TuneRequest& request) {
  if (!v1::TuneStrategy_IsValid(request.strategy())) return Invalid("unknown strategy");
  if (!request.has_budget() && request.strategy() == v1::TUNE_STRATEGY_UNSPECIFIED) {
    return absl::OkStatus();
  }
  if (!request.specs().empty() || request.has_max_loss()) {
    return Invalid(
        "a budget or a strategy chooses its own candidates, so it takes no specs or max_loss");
  }
  return request.has_budget() ? CheckRange("budget", request.budget(), 1, limits::kVariants)
                              : absl::OkStatus();
}

}  // namespace

absl::Status Evaluate(Call call, const v1::EvaluateRequest& request,
                      v1::EvaluateResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_ASSIGN_OR_RETURN(Study study, PrepareStudy(collection->Current(), request.study(),
                                                  /*may_store=*/true, call.task));
  ABSL_ASSIGN_OR_RETURN(std::vector<Variant> variants, VariantsOf(call, request, study));
  const size_t hits = study.matched.testbed.queries.size() * study.measure.k() * variants.size();
  if (request.with_queries() && hits > limits::kHits) {
    return Exhausted("queries times k times variants, where each is reported", limits::kHits);
  }
  if (hits > limits::kEvaluatedHits)
    return Exhausted("queries times k times variants", limits::kEvaluatedHits);
  std::string description =
      absl::StrCat("evaluate ", variants.size(), variants.size() == 1 ? " variant" : " variants");
  auto body = [study = std::move(study), variants = std::move(variants), request](
                  Collection& target, const v1::Job& job, Task& task) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(v1::Report report, EvaluateVariants(study, variants, request, task));
    return Conclude(target, study, job, {std::move(report)}, absl::Now(), task);
  };
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_job(),
      call.engine.jobs().Start(collection, std::move(description), std::move(body)));
  return absl::OkStatus();
}

absl::Status Tune(Call call, const v1::TuneRequest& request, v1::TuneResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckBetween("max_loss", request.max_loss(), 0, 1));
  ABSL_RETURN_IF_ERROR(CheckBudget(request));
  ABSL_RETURN_IF_ERROR(
      CheckRange("the number of specs", request.specs_size(), 0, limits::kVariants));
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  std::vector<Spec> specs;
  for (const std::string& text : request.specs()) {
    ABSL_ASSIGN_OR_RETURN(specs.emplace_back(), Spec::Parse(text, collection->info().dimension));
    if (!specs.back().normalize) {
      return Invalid("spec ", Quoted(text), ": tuning needs normalize=true; evaluate it instead");
    }
  }
  ABSL_ASSIGN_OR_RETURN(Study study, PrepareStudy(collection->Current(), request.study(),
                                                  !request.dry_run(), call.task));
  if (!request.dry_run()) {
    ABSL_RETURN_IF_ERROR(CheckRoomForVersion(*study.snapshot));
  }
  auto body = [study = std::move(study), specs = std::move(specs), request](
                  Collection& target, v1::Job job, Task& task) -> absl::Status {
    const absl::Time started = absl::Now();
    ABSL_ASSIGN_OR_RETURN(Tuned tuned, TuneTransform(study, specs, request, task));
    if (!tuned.draft) job.set_version(kRawVersion);
    if (request.dry_run()) tuned.draft.reset();
    if (tuned.draft || request.dry_run()) {
      return Conclude(target, study, std::move(job), std::move(tuned), started, task);
    }
    // Raw was chosen for these records, so its drift is measured from them.
    ABSL_ASSIGN_OR_RETURN(const stored::Origin origin, OriginOf(*study.snapshot, task));
    return Conclude(target, study, std::move(job), std::move(tuned), started, task, &origin);
  };
  ABSL_ASSIGN_OR_RETURN(*response.mutable_job(),
                        call.engine.jobs().Start(collection, "tune", std::move(body)));
  return absl::OkStatus();
}

absl::Status GetReport(Call call, const v1::GetReportRequest& request,
                       v1::GetReportResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  const auto report = snapshot->catalogue->reports.find(request.job());
  if (report == snapshot->catalogue->reports.end()) {
    return NotFound("job ", request.job(), " has no report");
  }
  *response.mutable_report() = *report->second;
  return absl::OkStatus();
}

}  // namespace isotrope::api
