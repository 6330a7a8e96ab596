// Which version answers a search: the one it names, or the one that an experiment gives its caller.

#include <algorithm>
#include <chrono>
#include <memory>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "lib/api/access.h"
#include "lib/api/answer.h"
#include "lib/api/drift.h"
#include "lib/api/recall_sampling.h"
#include "lib/api/search.h"
#include "lib/service/experiments.h"

namespace isotrope::api {
namespace {

struct Exchange {
  v1::SearchRequest request;
  v1::SearchResponse response;
};

absl::StatusOr<Observation> AnswerAndObserve(Call call, const Snapshot& snapshot,
                                             const v1::Arm& arm, const v1::SearchRequest& request,
                                             v1::SearchResponse& response) {
  const auto start = std::chrono::steady_clock::now();
  const Version& version = *snapshot.catalogue->versions.at(arm.version());
  ABSL_RETURN_IF_ERROR(Answer(call, snapshot, version, request, response));
  Observation seen{.queries = static_cast<size_t>(response.results_size()),
                   .latency = absl::FromChrono(std::chrono::steady_clock::now() - start)};
  for (const v1::SearchResult& result : response.results()) seen.empty += result.hits().empty();
  return seen;
}

Observation Repeat(Engine& engine, const Snapshot& snapshot, const v1::Arm& arm,
                   const Exchange& served) {
  Task task(engine.pool(), Priority::kBackground, [&] { return engine.pool().HasBacklog(); });
  v1::SearchResponse response;
  absl::StatusOr<Observation> seen = absl::CancelledError();
  if (task.Check().ok()) {
    seen = AnswerAndObserve({engine, task}, snapshot, arm, served.request, response);
  }
  const auto queries = static_cast<size_t>(served.request.queries_size());
  if (absl::IsCancelled(seen.status())) return {.dropped = queries};
  if (!seen.ok()) return {.failed = queries};

  for (int q = 0; q < response.results_size(); ++q) {
    absl::flat_hash_set<std::string_view> found;
    for (const v1::Hit& hit : response.results(q).hits()) found.insert(hit.id());
    for (const v1::Hit& hit : served.response.results(q).hits()) {
      ++seen->served_hits;
      seen->shared_hits += found.count(hit.id());
    }
  }
  return *seen;
}

void StartShadows(Engine& engine, const SnapshotPtr& snapshot, const v1::Experiment& experiment,
                  Assignment assignment, const v1::SearchRequest& request,
                  const v1::SearchResponse& response) {
  std::shared_ptr<const Exchange> served;
  while (++assignment.arm < experiment.arms_size()) {
    const v1::Arm& arm = experiment.arms(assignment.arm);
    if (static_cast<double>(UnpredictableNumber()) * 0x1p-64 >= arm.share()) continue;
    std::shared_ptr<void> place = engine.ReserveShadow();
    if (place == nullptr) {
      engine.ledger().Observe(snapshot->info->id, assignment,
                              {.dropped = static_cast<size_t>(request.queries_size())});
      continue;
    }
    if (served == nullptr) served = std::make_shared<Exchange>(request, response);
    engine.PostShadow([&engine, &arm, snapshot, assignment, served, place = std::move(place)] {
      engine.ledger().Observe(snapshot->info->id, assignment,
                              Repeat(engine, *snapshot, arm, *served));
    });
  }
}

absl::Status SearchIn(Call call, const SnapshotPtr& snapshot, const v1::SearchRequest& request,
                      v1::SearchResponse& response) {
  const stored::Experiment* experiment = RunningExperiment(*snapshot->catalogue, request.version());
  const std::string& key = request.experiment_key();
  if (experiment == nullptr || (key.empty() && !experiment->about().shadow())) {
    ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(request.version()));
    ABSL_RETURN_IF_ERROR(Answer(call, *snapshot, *version, request, response));
    MaybeSampleRecall(call.engine, snapshot, *version, request);
    SampleQueries(call.engine, *snapshot, request);
    return absl::OkStatus();
  }

  const v1::Experiment& about = experiment->about();
  const Assignment assignment =
      Assignment::Of(*experiment, key.empty() ? absl::StrCat(UnpredictableNumber()) : key);
  ABSL_ASSIGN_OR_RETURN(
      const Observation seen,
      AnswerAndObserve(call, *snapshot, about.arms(assignment.arm), request, response));
  call.engine.ledger().Observe(snapshot->info->id, assignment, seen);
  MaybeSampleRecall(call.engine, snapshot, *snapshot->catalogue->versions.at(response.version()),
                    request);
  SampleQueries(call.engine, *snapshot, request);
  if (about.shadow()) {
    StartShadows(call.engine, snapshot, about, assignment, request, response);
  } else {
    response.set_experiment(about.name());
    for (v1::SearchResult& result : *response.mutable_results()) {
      result.set_reply_id(assignment.NewReplyId());
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Search(Call call, const v1::SearchRequest& request, v1::SearchResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr whole, Read(call, request));
  absl::Status status = SearchIn(call, whole, request, response);
  for (std::set<uint32_t> missing; request.allow_partial();) {
    const std::optional<uint32_t> shard = MissingShard(status);
    if (!shard || !missing.insert(*shard).second) break;
    response.Clear();
    response.mutable_missing_shards()->Assign(missing.begin(), missing.end());
    const absl::StatusOr<SnapshotPtr> rest = whole->Without(missing, call.task);
    status = rest.ok() ? SearchIn(call, *rest, request, response) : rest.status();
  }
  return status;
}

}  // namespace isotrope::api
