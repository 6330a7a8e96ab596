#include "lib/api/drift.h"

#include <utility>
#include <vector>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/filter/predicate.h"
#include "lib/service/drift.h"
#include "lib/service/origin.h"
#include "lib/service/query_history.h"
#include "lib/service/refit.h"
#include "lib/text/excerpt.h"

namespace isotrope::api {
namespace {

constexpr size_t kMostKeptQueries = 1024;

absl::Status CheckDriftTest(const v1::DriftTest& test) {
  ABSL_RETURN_IF_ERROR(CheckRange("the group field's length", test.group_field().size(), 0,
                                  Predicate::kMostFieldBytes));
  if (test.has_significance()) {
    ABSL_RETURN_IF_ERROR(CheckBetween("significance", test.significance(), 0.001, 0.5));
  }
  ABSL_RETURN_IF_ERROR(CheckBetween("min_effect", test.min_effect(), 0, 10));
  return test.has_width() ? kernel::CheckWidth(test.width()) : absl::OkStatus();
}

absl::Status CheckPolicy(const Snapshot& snapshot, const v1::DriftPolicy& policy, Task& task) {
  ABSL_RETURN_IF_ERROR(CheckDriftTest(policy.test()));
  const std::string& field = policy.test().group_field();
  if (!field.empty() && snapshot.count() > 0) {
    ABSL_ASSIGN_OR_RETURN(const auto holders, snapshot.Where(Predicate::Has(field), task));
    if (holders->count() == 0) return Invalid("no record has the group field ", Quoted(field));
  }
  ABSL_RETURN_IF_ERROR(CheckRange("keep_queries", policy.keep_queries(), 0, kMostKeptQueries));
  ABSL_RETURN_IF_ERROR(CheckFinite("refit_on_growth", policy.refit_on_growth()));
  if (policy.has_refit_on_growth() && policy.refit_on_growth() <= 1) {
    return Invalid("refit_on_growth must be above 1, got ", policy.refit_on_growth());
  }
  if (policy.refit_on_drift() || policy.has_refit_on_growth()) {
    return SpecToRefit(snapshot, policy).status();
  }
  if (policy.spec().empty() && !policy.has_min_interval_seconds()) return absl::OkStatus();
  return Invalid("a spec or an interval needs a policy that refits on drift or on growth");
}

absl::StatusOr<stored::QueryHistory> HistoryOf(Call call, const Snapshot& snapshot) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(snapshot.info->name));
  return call.engine.ledger().queries().Save(*collection);
}

absl::StatusOr<v1::Drift> OfQueries(Call call, const Snapshot& snapshot,
                                    const v1::MeasureDriftRequest& request) {
  const v1::DriftTest& test = request.test();
  if (!request.other_collection().empty() || !test.group_field().empty() || test.has_width()) {
    return Invalid(
        "queries are kept as sums, so they take no other collection, group field or width");
  }
  ABSL_ASSIGN_OR_RETURN(const stored::QueryHistory history, HistoryOf(call, snapshot));
  ABSL_ASSIGN_OR_RETURN(v1::Drift drift,
                        DriftOfQueries(history, WithDefaults(*snapshot.catalogue, test)));
  drift.set_revision(snapshot.revision);
  return drift;
}

absl::StatusOr<v1::Drift> OfRecords(Call call, const Snapshot& snapshot,
                                    const v1::MeasureDriftRequest& request) {
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot.catalogue->Resolve(request.version()));
  DriftOptions options{WithDefaults(*snapshot.catalogue, request.test())};
  if (request.has_examples()) options.examples = request.examples();
  if (request.other_collection().empty()) {
    ABSL_ASSIGN_OR_RETURN(v1::Drift drift, DriftSinceFit(snapshot, *version, options, call.task));
    if (request.test().ByteSizeLong() == 0 && options.examples == kUsualExamples) {
      call.engine.upkeep().drift().Remember(snapshot, drift);
    }
    return drift;
  }
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr other,
                        call.engine.Read(request.other_collection(), /*min_revision=*/0));
  if (other->info->dimension != snapshot.info->dimension) {
    return Invalid("collection ", Quoted(other->info->name), " has dimension ",
                   other->info->dimension, ", but ", Quoted(snapshot.info->name), " has ",
                   snapshot.info->dimension);
  }
  return DriftBetween(snapshot, *version, *other, options, call.task);
}

}  // namespace

absl::Status MeasureDrift(Call call, const v1::MeasureDriftRequest& request,
                          v1::MeasureDriftResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckDriftTest(request.test()));
  ABSL_RETURN_IF_ERROR(CheckRange("examples", request.examples(), 0, kMostExamples));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(*response.mutable_drift(),
                        (request.queries() ? OfQueries : OfRecords)(call, *snapshot, request));
  return absl::OkStatus();
}

absl::Status GetDrift(Call call, const v1::GetDriftRequest& request,
                      v1::GetDriftResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  if (const auto drift = LatestDrift(call.engine, *snapshot)) *response.mutable_records() = *drift;
  if (const auto drift = LatestQueryDrift(call.engine, *snapshot))
    *response.mutable_queries() = *drift;
  return absl::OkStatus();
}

absl::Status AcceptDrift(Call call, const v1::AcceptDriftRequest& request,
                         v1::AcceptDriftResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, call.engine.Read(request.collection(), 0));
  if (request.queries()) {
    response.set_revision(snapshot->revision);
    return call.engine.ledger().queries().Forget(snapshot->info->id);
  }
  ABSL_ASSIGN_OR_RETURN(const stored::Origin origin, OriginOf(*snapshot, call.task));
  return Write(call, request, response, [&](const Snapshot& now, Batch& batch) -> absl::Status {
    if (now.info != snapshot->info)
      return absl::AbortedError("the collection was replaced meanwhile");
    ABSL_ASSIGN_OR_RETURN(const Version* version, now.catalogue->Resolve(request.version()));
    CatalogueWriter(batch).PutOrigin(version->number(), origin);
    return absl::OkStatus();
  });
}

absl::Status ListUnusualQueries(Call call, const v1::ListUnusualQueriesRequest& request,
                                v1::ListUnusualQueriesResponse& response) {
  const size_t limit = request.has_limit() ? request.limit() : kUsualExamples;
  ABSL_RETURN_IF_ERROR(CheckRange("limit", limit, 1, kMostExamples));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  if (const auto& policy = snapshot->catalogue->policy; !policy || policy->keep_queries() == 0) {
    return Unmet(
        "queries are kept only as sums; set keep_queries in the drift policy to list them");
  }
  ABSL_ASSIGN_OR_RETURN(const stored::QueryHistory history, HistoryOf(call, *snapshot));
  ABSL_ASSIGN_OR_RETURN(const auto unusual,
                        MostUnusual(history, snapshot->info->dimension, limit, call.task));
  response.mutable_queries()->Assign(unusual.begin(), unusual.end());
  return absl::OkStatus();
}

absl::Status SetDriftPolicy(Call call, const v1::SetDriftPolicyRequest& request,
                            v1::SetDriftPolicyResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  const SnapshotPtr snapshot = collection->Current();
  ABSL_RETURN_IF_ERROR(CheckPolicy(*snapshot, request.policy(), call.task));
  std::optional<stored::Origin> first;  // Where nothing was fitted, the policy watches from now on.
  if (request.has_policy() && snapshot->catalogue->origins.empty() &&
      (snapshot->count() >= kFewestRowsForDrift || request.policy().has_refit_on_growth())) {
    ABSL_ASSIGN_OR_RETURN(first, OriginOf(*snapshot, call.task));
  }
  // Queries from before the policy fall under the old one, and those it no longer wants go at once.
  QueryLog& queries = call.engine.ledger().queries();
  ABSL_RETURN_IF_ERROR(queries.Save(*collection).status());
  const auto store = [&](const Snapshot& now, Batch& batch) {
    CatalogueWriter writer(batch);
    writer.PutPolicy(request.has_policy() ? &request.policy() : nullptr);
    if (first && now.catalogue->origins.empty())
      writer.PutOrigin(now.catalogue->live().number(), *first);
    return absl::OkStatus();
  };
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr after, collection->Change(store));
  response.set_revision(after->revision);
  return queries.Save(*collection).status();
}

absl::Status GetDriftPolicy(Call call, const v1::GetDriftPolicyRequest& request,
                            v1::GetDriftPolicyResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  const Catalogue& catalogue = *snapshot->catalogue;
  if (catalogue.policy) *response.mutable_policy() = *catalogue.policy;
  *response.mutable_refits() = catalogue.refits->refits();
  return absl::OkStatus();
}

std::optional<v1::Drift> LatestDrift(Engine& engine, const Snapshot& snapshot) {
  return engine.upkeep().drift().Latest(snapshot);
}

std::optional<v1::Drift> LatestQueryDrift(Engine& engine, const Snapshot& snapshot) {
  return engine.ledger().queries().Latest(snapshot.info->id);
}

void SampleQueries(Engine& engine, const Snapshot& snapshot, const v1::SearchRequest& request) {
  QueryLog& log = engine.ledger().queries();
  const size_t offered = request.queries_size();
  const size_t admitted = log.Admit(snapshot.info->id, offered);
  std::vector<v1::UnusualQuery> sampled;
  for (size_t i = 0; i < admitted; ++i) {
    const v1::Query& query = request.queries(static_cast<int>(i * offered / admitted));
    if (!query.has_vector()) continue;
    *sampled.emplace_back().mutable_vector() = query.vector().values();
    sampled.back().set_text(Excerpt(query.text(), kExampleBytes));
  }
  if (sampled.empty()) return;
  const auto collection = engine.Find(snapshot.info->name);
  if (collection.ok() && (*collection)->info().id == snapshot.info->id) {
    log.Add(*collection, std::move(sampled));
  }
}

}  // namespace isotrope::api
