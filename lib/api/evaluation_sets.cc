#include "lib/api/evaluation_sets.h"

#include <set>
#include <utility>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/evaluation.h"
#include "lib/filter/payload.h"
#include "lib/service/limits.h"
#include "lib/service/matched_set.h"

namespace isotrope::api {
namespace {

constexpr size_t kDefaultLeaveOneOutQueries = 4096;
constexpr double kDefaultMaxLoss = 0.01;

absl::Status CheckCombination(const v1::EvaluationSet& set) {
  const bool labelled = !set.label_field().empty();
  const bool judged = !set.judgements().empty();
  if (labelled && judged) return Invalid("give judgements or a label field, not both");
  if (judged && set.queries().empty()) return Invalid("judgements need query vectors");
  if (!labelled && !judged && (set.pairs().empty() || !set.queries().empty())) {
    return Invalid("give queries with judgements, a label field, or scored pairs");
  }
  if (!judged && !set.id_field().empty()) return Invalid("an id field needs judgements");
  if (!set.no_answer_label().empty() && (!labelled || set.queries().empty())) {
    return Invalid("a no-answer label needs a label field and query vectors");
  }
  if (set.has_sample() && (!labelled || !set.queries().empty())) {
    return Invalid("a sample is only for a label field without query vectors");
  }
  return absl::OkStatus();
}

absl::Status CheckQueries(const CollectionInfo& info, const v1::EvaluationSet& set) {
  const size_t count = set.queries_size() + set.unanswerable_size();
  ABSL_RETURN_IF_ERROR(CheckRange("the number of queries", count, 0, limits::kQueries));
  if (count == 0) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(CheckEncoder(info, set.encoder()));
  for (const auto* queries : {&set.queries(), &set.unanswerable()}) {
    std::set<std::string_view> ids;
    for (const v1::Record& query : *queries) {
      ABSL_RETURN_IF_ERROR(
          About(CheckRecord(query, info.dimension).status(), "query ", Quoted(query.id())));
      if (!info.tenant_field.empty()) {
        const std::optional<std::string> tenant = PayloadName(query.payload(), info.tenant_field);
        ABSL_RETURN_IF_ERROR(About(
            tenant ? CheckTenant(info, *tenant)
                   : Invalid("its payload must name its tenant in ", Quoted(info.tenant_field)),
            "query ", Quoted(query.id())));
      }
      if (!ids.insert(query.id()).second)
        return Invalid("two queries have id ", Quoted(query.id()));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckGrades(const v1::EvaluationSet& set) {
  std::set<std::pair<std::string_view, std::string_view>> judged;
  for (const v1::Judgement& judgement : set.judgements()) {
    if (judged.emplace(judgement.query(), judgement.document()).second) continue;
    return Invalid("document ", Quoted(judgement.document()), " is judged twice for query ",
                   Quoted(judgement.query()));
  }
  for (const v1::ScoredPair& pair : set.pairs()) {
    ABSL_RETURN_IF_ERROR(CheckFinite("a pair's score", pair.score()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckMeasure(const v1::Measure& measure) {
  if (!v1::Metric_IsValid(measure.metric())) return Invalid("unknown metric");
  return measure.has_k() ? CheckRange("k", measure.k(), 1, limits::kEvaluationK) : absl::OkStatus();
}

absl::StatusOr<stored::EvaluationSet> CheckLabels(const CollectionInfo& info, std::string_view name,
                                                  const v1::EvaluationSet& labels) {
  ABSL_RETURN_IF_ERROR(CheckCombination(labels));
  ABSL_RETURN_IF_ERROR(CheckQueries(info, labels));
  ABSL_RETURN_IF_ERROR(CheckGrades(labels));
  ABSL_RETURN_IF_ERROR(CheckMeasure(labels.measure()));
  stored::EvaluationSet set;
  set.mutable_summary()->set_name(name);
  v1::EvaluationSet& resolved = *set.mutable_labels() = labels;
  if (!labels.has_sample()) resolved.set_sample(kDefaultLeaveOneOutQueries);
  if (!labels.has_max_loss()) resolved.set_max_loss(kDefaultMaxLoss);
  ABSL_RETURN_IF_ERROR(CheckRange("sample", resolved.sample(), 1, limits::kQueries));
  ABSL_RETURN_IF_ERROR(CheckBetween("max_loss", resolved.max_loss(), 0, 1));
  return set;
}

absl::Status StoreSet(const Catalogue& catalogue, const stored::EvaluationSet& set, Batch& batch) {
  ABSL_RETURN_IF_ERROR(CheckRoom(catalogue.evaluation_sets, set.summary().name(),
                                 limits::kEvaluationSets, "evaluation sets"));
  CatalogueWriter(batch).PutEvaluationSet(set);
  return absl::OkStatus();
}

absl::Status PutEvaluationSet(Call call, const v1::PutEvaluationSetRequest& request,
                              v1::PutEvaluationSetResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckName("evaluation set", request.name()));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, call.engine.Read(request.collection(), 0));
  ABSL_ASSIGN_OR_RETURN(stored::EvaluationSet set,
                        CheckLabels(*snapshot->info, request.name(), request.labels()));
  ABSL_ASSIGN_OR_RETURN(const MatchedSet matched, MatchedSet::Of(*snapshot, set, call.task));
  ABSL_RETURN_IF_ERROR(matched.Resolve().status());
  *response.mutable_set() = *set.mutable_summary() = matched.summary;
  return Write(call, request, response, [&](const Snapshot& now, Batch& batch) {
    if (now.info != snapshot->info) return absl::AbortedError("the collection was made anew");
    return StoreSet(*now.catalogue, set, batch);
  });
}

absl::Status ListEvaluationSets(Call call, const v1::ListEvaluationSetsRequest& request,
                                v1::ListEvaluationSetsResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  for (const auto& [name, set] : snapshot->catalogue->evaluation_sets) {
    *response.add_sets() = set->summary();
  }
  return absl::OkStatus();
}

absl::Status DeleteEvaluationSet(Call call, const v1::DeleteEvaluationSetRequest& request,
                                 v1::DeleteEvaluationSetResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckName("evaluation set", request.name()));
  return Write(
      call, request, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
        ABSL_RETURN_IF_ERROR(snapshot.catalogue->FindEvaluationSet(request.name()).status());
        if (snapshot.catalogue->threshold.goal().set() == request.name()) {
          return Unmet("the default threshold is worked out from ", Quoted(request.name()));
        }
        CatalogueWriter(batch).RemoveEvaluationSet(request.name());
        return absl::OkStatus();
      });
}

}  // namespace isotrope::api
