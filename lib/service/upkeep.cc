#include "lib/service/upkeep.h"

#include <algorithm>

#include "absl/log/log.h"
#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/footprint.h"
#include "lib/service/indexing.h"
#include "lib/service/saved_indexes.h"

namespace isotrope {
namespace {

// Fewer rows than this cost the next search less than a millisecond or two.
constexpr size_t kMostLaggingRows = 256;

// A compaction copies the live rows, so it waits until it frees a good share of memory.
bool NeedsCompaction(const Shard& shard) {
  return shard.dead_bytes() > std::max<size_t>(256 << 10, shard.bytes() / 4);
}

// Only in a cluster, where another node has planned it.
bool LacksAnIndex(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.catalogue->LoadedRecipes(), [&](const auto& loaded) {
    return !snapshot.shards.front().HasIndex(loaded.first, loaded.second);
  });
}

// What is planned or saved in the middle of a bulk load is stale at once, and slows the load.
bool IsLoading(const Collection& collection) {
  constexpr size_t kBulkRows = 1000;
  const size_t before = collection.Current()->count();
  if (before < kFewestRowsToScan) return false;
  absl::SleepFor(absl::Milliseconds(200));
  return collection.Current()->count() >= before + kBulkRows;
}

// Then searches suffer too much for the plan to wait.
bool HasFarOutgrown(const Snapshot& snapshot, const Version& version) {
  return snapshot.count() > 8 * std::max<size_t>(version.about.plan().count(), kFewestRowsToScan);
}

}  // namespace

void Upkeep::Request(const std::shared_ptr<Collection>& collection) {
  drift_.Follow(collection);
  absl::MutexLock lock(mu_);
  if (!waiting_.insert(collection->info().id).second) return;
  ++unfinished_;
  thread_.Post([this, collection] {
    {
      absl::MutexLock lock(mu_);
      waiting_.erase(collection->info().id);  // Any later write needs another look.
    }
    const absl::Status status = stopping_ ? absl::OkStatus() : Tend(*collection);
    if (!status.ok() && !stopping_ && !collection->dropped()) {
      LOG(WARNING) << "upkeep of " << collection->info().name << " failed: " << status;
    }
    absl::MutexLock lock(mu_);
    --unfinished_;
  });
}

void Upkeep::Drain() {
  absl::MutexLock lock(mu_);
  mu_.Await(absl::Condition(+[](size_t* count) { return *count == 0; }, &unfinished_));
}

absl::Status Upkeep::CompactIfItFits(Collection& collection, Task& task) {
  size_t freed = 0;
  for (const SnapshotPtr now = collection.Current(); const Shard& shard : now->shards) {
    freed += shard.room_taken();
  }
  const std::shared_ptr<void> loan = room_.Lend(freed);
  Reservation copy(memory_, Need::kFreeing);
  const absl::Status room =
      copy.Add(footprint::OfCompaction(*collection.Current(), room_), "a compaction");
  if (room.ok()) return collection.Compact(task);
  LOG_EVERY_N_SEC(WARNING, 60) << collection.info().name
                               << " keeps its deleted records in memory until a restart: "
                               << room.message();
  return absl::OkStatus();
}

absl::Status Upkeep::Tend(Collection& collection) {
  Task task(pool_, Priority::kBackground, [&] { return stopping_ || collection.dropped(); });
  if (LacksAnIndex(*collection.Current())) {
    ABSL_RETURN_IF_ERROR(collection.BuildMissingIndexes(task));
  }
  const SnapshotPtr snapshot = collection.Current();
  if (LacksAnIndex(*snapshot)) return absl::OkStatus();  // The change asks for another look.
  const Recipes loaded = snapshot->catalogue->LoadedRecipes();
  for (const auto& [number, recipe] : loaded) {
    for (const Shard& shard : snapshot->shards) {
      if (shard.MomentsLag(number) <= kMostLaggingRows) continue;
      ABSL_RETURN_IF_ERROR(shard.MomentsUnder(number, task).status());
    }
  }
  for (const auto& [number, recipe] : loaded) {
    const Version& version = *snapshot->catalogue->versions.at(number);
    if (NeedsMoreSlack(version))
      return AddSlack(collection, version);  // That asks for another look.
    const bool is_stale = NeedsNewPlan(*snapshot, version);
    const bool try_graph =
        (is_stale || !recipe.plan->tried_graph) && DeservesGraph(*snapshot, version) &&
        Reservation(memory_, Need::kLasting).Add(footprint::OfGraph(*snapshot), "a graph").ok();
    if (!is_stale && !try_graph) continue;
    // The load's own writes ask for another look.
    const bool is_urgent = HasFarOutgrown(*snapshot, version);
    if (!is_urgent && IsLoading(collection)) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(Replan(collection, number, try_graph && !is_urgent, task));
  }
  if (std::ranges::any_of(snapshot->shards, NeedsCompaction)) {
    ABSL_RETURN_IF_ERROR(CompactIfItFits(collection, task));
  }
  const SnapshotPtr tended = collection.Current();
  if (LacksAnIndex(*tended)) return absl::OkStatus();
  if (HasUnsavedIndexes(*tended) && IsLoading(collection)) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(SaveIndexImages(collection.cache(), *tended, task));

  // A search by text would catch up by itself, so texts come last and take turns with other work.
  const Task turn(pool_, Priority::kBackground, Task::After(absl::Milliseconds(200)));
  absl::Status status;
  for (const Shard& shard : tended->shards) status.Update(shard.IndexTexts(turn));
  if (!absl::IsCancelled(status)) return status;
  if (task.Check().ok()) Request(collection.shared_from_this());
  return absl::OkStatus();
}

}  // namespace isotrope
