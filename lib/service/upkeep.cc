#include "lib/service/upkeep.h"

#include <algorithm>

#include "absl/log/log.h"
#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/indexing.h"

namespace isotrope {
namespace {

// Fewer rows than this cost the next search less than a millisecond or two.
constexpr size_t kMostLaggingRows = 256;

// A compaction copies the live rows, so it waits until it frees a good share of memory.
bool NeedsCompaction(const Shard& shard) {
  return shard.dead_rows() > std::max<size_t>(1024, shard.count() / 3);
}

// A plan made in the middle of a bulk load is stale before it is done, and slows the load. So it
// waits for the end, unless the collection is already many times what the old plan was made for.
bool ShouldWaitForLoad(const Collection& collection, const Version& version) {
  constexpr size_t kMostGrowth = 8;
  constexpr size_t kBulkRows = 1000;
  const size_t before = collection.Current()->count();
  if (before > kMostGrowth * std::max<size_t>(version.about.plan().count(), kFewestRowsToScan)) {
    return false;
  }
  absl::SleepFor(absl::Milliseconds(before < kFewestRowsToScan ? 0 : 200));
  return collection.Current()->count() >= before + kBulkRows;
}

}  // namespace

void Upkeep::Request(const std::shared_ptr<Collection>& collection) {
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

absl::Status Upkeep::Tend(Collection& collection) {
  Task task(pool_, Priority::kBackground, [&] { return stopping_ || collection.dropped(); });
  const SnapshotPtr snapshot = collection.Current();
  const Recipes loaded = snapshot->catalogue->LoadedRecipes();
  for (const auto& [number, recipe] : loaded) {
    for (const Shard& shard : snapshot->shards) {
      if (shard.MomentsLag(number) <= kMostLaggingRows) continue;
      ABSL_RETURN_IF_ERROR(shard.MomentsUnder(number, task).status());
    }
  }
  for (const auto& [number, recipe] : loaded) {
    const Version& version = *snapshot->catalogue->versions.at(number);
    if (!NeedsNewPlan(*snapshot, version)) continue;
    if (ShouldWaitForLoad(collection, version)) break;  // The load's writes ask for another look.
    ABSL_RETURN_IF_ERROR(Replan(collection, number, task));
  }
  if (std::ranges::none_of(snapshot->shards, NeedsCompaction)) return absl::OkStatus();
  return collection.Compact(task);
}

}  // namespace isotrope
