#include "lib/api/recall_sampling.h"

#include <algorithm>
#include <string>

#include "absl/status/status_macros.h"
#include "lib/api/queries.h"
#include "lib/service/indexing.h"

namespace isotrope::api {
namespace {

absl::Status SampleRecall(const Snapshot& snapshot, const Version& version, const v1::Query* query,
                          Task& task) {
  const auto start = RecallMonitor::Clock::now();
  ABSL_ASSIGN_OR_RETURN(const Queries one, Queries::Prepare(snapshot, version, {&query, 1},
                                                            snapshot.info->encoder, task));
  ABSL_ASSIGN_OR_RETURN(const auto found,
                        snapshot.Search(version.number(), one.mapped, one.ids, {}, task));
  ABSL_ASSIGN_OR_RETURN(const auto truth, snapshot.Search(version.number(), one.mapped, one.ids,
                                                          {.exact = true}, task));
  const auto good = [&](const ScoredRecord& hit) { return hit.cosine >= truth[0].back().cosine; };
  version.recall->Add(std::ranges::count_if(found[0], good), truth[0].size(),
                      RecallMonitor::Clock::now() - start);
  return absl::OkStatus();
}

void RequestUpkeep(Engine& engine, const Snapshot& snapshot) {
  if (const auto collection = engine.FindById(snapshot.info->id))
    engine.upkeep().Request(collection);
}

}  // namespace

void MaybeSampleRecall(Engine& engine, const SnapshotPtr& snapshot, const Version& version,
                       const v1::SearchRequest& request) {
  if (!request.exact() && version.demand->Count(request.queries_size())) {
    RequestUpkeep(engine, *snapshot);
  }
  if (request.exact() || version.recipe.plan->method == kExactMethod || !version.recall->Claim()) {
    return;
  }
  std::shared_ptr<void> place = engine.ReserveShadow();
  if (place == nullptr) return;
  const auto chosen = static_cast<int>(UnpredictableNumber() % request.queries_size());
  engine.PostShadow(
      [&engine, &version, snapshot, query = request.queries(chosen), place = std::move(place)] {
        Task task(engine.pool(), Priority::kBackground, [&] { return engine.pool().HasBacklog(); });
        SampleRecall(*snapshot, version, &query, task).IgnoreError();  // It only gives way.
        if (NeedsMoreSlack(version)) RequestUpkeep(engine, *snapshot);
      });
}

}  // namespace isotrope::api
