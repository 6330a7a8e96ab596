#include "lib/service/indexing.h"

#include <utility>

#include "lib/base/errors.h"

namespace isotrope {
namespace {

// A graph or a FAISS index does not follow writes, so this many newer rows are worth a rebuild.
constexpr size_t kMostUnindexedRows = 4096;

IndexGoal GoalOf(const v1::IndexOptions& options, bool is_busy = false) {
  return {options.kind(), options.recall_target(), is_busy};
}

// Builds the indexes that `staged` does not have yet.
absl::Status BuildRemaining(const Snapshot& snapshot, const Recipe& recipe, StagedIndexes& staged,
                            Task& task) {
  task.Begin("indexing");
  staged.layout = snapshot.layout;
  for (size_t i = staged.by_shard.size(); i < snapshot.shards.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(VersionIndex index, snapshot.shards[i].BuildIndex(recipe, task));
    staged.by_shard.push_back(std::move(index));
  }
  return absl::OkStatus();
}

// Commits `about` with the staged indexes, unless `old` was changed or deleted meanwhile.
absl::StatusOr<SnapshotPtr> Supersede(Collection& collection, const Version& old,
                                      const v1::Version& about, const Plan& plan,
                                      const StagedIndexes* staged) {
  const auto decide = [&](const Snapshot& now, Batch& batch) {
    const auto current = now.catalogue->versions.find(old.number());
    if (current != now.catalogue->versions.end() && current->second.get() == &old) {
      CatalogueWriter(batch).PutVersion(about, plan);
    }
    return absl::OkStatus();
  };
  return collection.Change(decide, staged);
}

}  // namespace

absl::StatusOr<v1::IndexOptions> ResolveIndexOptions(v1::IndexOptions options, size_t dimension) {
  if (options.kind().empty()) options.set_kind(IndexGoal().method);
  if (!options.has_recall_target()) options.set_recall_target(IndexGoal().recall);
  ABSL_RETURN_IF_ERROR(GoalOf(options).Validate(dimension));
  return options;
}

absl::StatusOr<StagedIndexes> PlanVersion(const Snapshot& snapshot,
                                          std::shared_ptr<const Transform> transform,
                                          v1::Version& about, Task& task, bool is_busy) {
  // Hashing makes each shard a random sample of the others, so the first one's plan suits them all.
  ABSL_ASSIGN_OR_RETURN(
      const PlannedIndex planned,
      snapshot.shards.front().PlanIndex(std::move(transform), GoalOf(about.index(), is_busy),
                                        snapshot.revision, task));
  if (planned.recall < about.index().recall_target()) {
    return Unmet("index ", Quoted(about.index().kind()), " reaches a recall of only ",
                 planned.recall, ", below the target of ", about.index().recall_target(),
                 "; lower the target or choose another index");
  }
  StagedIndexes staged{about.number(), {planned.index}};
  ABSL_RETURN_IF_ERROR(BuildRemaining(snapshot, planned.index.recipe(), staged, task));

  v1::SearchPlan& plan = *about.mutable_plan();
  plan.set_method(planned.index.recipe().plan->method);
  plan.set_measured_recall(planned.recall);
  plan.set_rescored(planned.rescored * static_cast<double>(snapshot.shard_count()));
  plan.set_count(snapshot.count());
  return staged;
}

bool DeservesGraph(const Snapshot& snapshot, const Version& version) {
  return version.about.loaded() && version.about.index().kind() == kAutoMethod &&
         version.demand->is_busy() && snapshot.shards.front().count() >= kFewestRowsForGraph;
}

bool NeedsNewPlan(const Snapshot& snapshot, const Version& version) {
  const std::string& wanted = version.about.index().kind();
  const Plan& plan = *version.recipe.plan;
  const size_t count = snapshot.count();
  const size_t planned = version.about.plan().count();
  if (!version.about.loaded() || wanted == kExactMethod) return false;
  if (wanted == kAutoMethod && plan.method == kExactMethod) {
    const size_t enough = kFewestRowsToScan * snapshot.shard_count();
    if (count < enough || planned < enough) return count >= enough;
  }
  const size_t here = snapshot.count_here();  // In a cluster, they stand for all.
  size_t newer = 0;
  for (const Shard& shard : snapshot.shards) newer += shard.CountWrittenAfter(plan.revision);
  const bool follows_writes = plan.method == kScanMethod || plan.method == kExactMethod;
  if (!follows_writes && newer > std::max(kMostUnindexedRows, here / 8)) return true;
  return 2 * newer > here || 3 * count < 2 * planned;
}

absl::Status Replan(Collection& collection, VersionNumber number, bool try_graph, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const auto claim, collection.Claim("plan"));
  if (claim == nullptr) return absl::OkStatus();
  const auto layout = collection.HoldLayout();
  const SnapshotPtr snapshot = collection.Current();
  const auto found = snapshot->catalogue->versions.find(number);
  if (found == snapshot->catalogue->versions.end()) return absl::OkStatus();
  const Version& old = *found->second;
  try_graph = try_graph && DeservesGraph(*snapshot, old);
  if (!NeedsNewPlan(*snapshot, old) && (!try_graph || old.recipe.plan->tried_graph)) {
    return absl::OkStatus();
  }

  v1::Version about = old.about;
  absl::StatusOr<StagedIndexes> staged =
      PlanVersion(*snapshot, old.recipe.transform, about, task, try_graph);
  if (absl::IsFailedPrecondition(
          staged.status())) {  // The index asked for no longer suits the rows.
    about.mutable_index()->set_kind(kAutoMethod);
    staged = PlanVersion(*snapshot, old.recipe.transform, about, task);
    *about.mutable_index() = old.about.index();
  }
  ABSL_RETURN_IF_ERROR(staged.status());
  return Supersede(collection, old, about, *staged->by_shard[0].recipe().plan, &*staged).status();
}

bool NeedsMoreSlack(const Version& version) {
  const Plan& plan = *version.recipe.plan;
  return plan.method == kGraphMethod && plan.effort.slack < 1 &&
         version.recall->FallsShortOf(version.about.index().recall_target());
}

absl::Status AddSlack(Collection& collection, const Version& version) {
  Plan plan = *version.recipe.plan;
  plan.effort.slack *= 1.3f;
  return Supersede(collection, version, version.about, plan, /*staged=*/nullptr).status();
}

absl::Status AwaitIndexes(const Collection& collection, VersionNumber number, Task& task) {
  while (true) {
    const SnapshotPtr snapshot = collection.Current();
    if (!snapshot->ResolveLoaded(absl::StrCat(number)).ok()) return absl::OkStatus();
    absl::Status status = snapshot->AwaitIndexes(number, task);
    if (!IsOutdated(status) || collection.Current() == snapshot) return status;
  }
}

absl::StatusOr<SnapshotPtr> LoadVersion(Collection& collection, VersionNumber number, Task& task) {
  while (true) {
    SnapshotPtr snapshot = collection.Current();
    ABSL_ASSIGN_OR_RETURN(const Version* old, snapshot->catalogue->Resolve(absl::StrCat(number)));
    if (old->about.loaded()) return snapshot;

    const auto layout = collection.HoldLayout();
    StagedIndexes staged{number};
    ABSL_RETURN_IF_ERROR(BuildRemaining(*collection.Current(), old->recipe, staged, task));
    v1::Version about = old->about;
    about.set_loaded(true);
    ABSL_RETURN_IF_ERROR(Supersede(collection, *old, about, *old->recipe.plan, &staged).status());
  }
}

}  // namespace isotrope
