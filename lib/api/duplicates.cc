#include "lib/service/duplicates.h"

#include <utility>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/search.h"
#include "lib/base/errors.h"
#include "lib/service/baselines.h"

namespace isotrope::api {
namespace {

constexpr size_t kDefaultPairs = 10'000;
constexpr size_t kMostPairs = 100'000;

}  // namespace

absl::Status FindDuplicates(Call call, const v1::FindDuplicatesRequest& request,
                            v1::FindDuplicatesResponse& response) {
  DuplicateOptions options{request.min_cosine(),
                           request.has_limit() ? request.limit() : kDefaultPairs, request.exact()};
  if (!request.has_min_z() && !request.has_min_cosine())
    return Invalid("give the threshold as min_z or min_cosine");
  ABSL_RETURN_IF_ERROR(CheckFinite("min_z", request.min_z()));
  ABSL_RETURN_IF_ERROR(CheckBetween("min_cosine", request.min_cosine(), -1, 1));
  ABSL_RETURN_IF_ERROR(CheckRange("limit", options.limit, 1, kMostPairs));

  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  const SnapshotPtr snapshot = collection->Current();
  ABSL_RETURN_IF_ERROR(RequireTenant(*snapshot->info, request.tenant()));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *snapshot, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(request.version()));
  ABSL_ASSIGN_OR_RETURN(
      const Baselines baselines,
      Baselines::Choose(scope.owned(), *version, {}, Baselines::Default::kCorpus, call.task));
  const Baseline baseline = baselines.For({}, /*is_a_record=*/false);
  if (request.has_min_z()) {
    ABSL_RETURN_IF_ERROR(Baselines::RequireZ(baseline));
    if (request.min_z() > baseline.max_z()) {
      return Unmet("min_z is out of reach: identical vectors score ", baseline.max_z());
    }
    options.min_cosine = baseline.CosineAt(request.min_z());
  }

  auto body = [snapshot, scope, version, options, baseline,
               described = baselines.Describe(baseline)](Collection& target, v1::Job job,
                                                         Task& task) -> absl::Status {
    v1::Report report;
    v1::Duplicates& duplicates = *report.mutable_duplicates();
    ABSL_ASSIGN_OR_RETURN(duplicates, FindClosePairs(scope.matching(), *version, options, task));
    duplicates.set_version(version->number());
    *duplicates.mutable_baseline() = described;
    for (v1::DuplicatePair& pair : *duplicates.mutable_pairs()) {
      if (baseline.has_z()) pair.set_z(baseline.ZOf(pair.cosine()));
    }
    job.set_reported(true);
    const auto end = [&](const Snapshot&, Batch& batch) {
      CatalogueWriter(batch).PutReport(job.id(), report);
      CatalogueWriter(batch).PutJob(Jobs::Ended(job, absl::OkStatus()));
      return task.Check();
    };
    return target.Change(end).status();
  };
  ABSL_ASSIGN_OR_RETURN(*response.mutable_job(),
                        call.engine.jobs().Start(collection, "find duplicates", std::move(body)));
  return absl::OkStatus();
}

}  // namespace isotrope::api
