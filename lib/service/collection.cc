#include "lib/service/collection.h"

#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "lib/base/errors.h"
#include "lib/service/saved_indexes.h"

namespace isotrope {

Collection::Collection(Store& store, Pool& pool, Cache cache, CollectionInfo info,
                       Listener on_change)
    : store_(store),
      pool_(pool),
      cache_(std::move(cache)),
      info_(std::make_shared<CollectionInfo>(std::move(info))),
      on_change_(std::move(on_change)) {}

absl::StatusOr<std::shared_ptr<Collection>> Collection::Open(Store& store, Pool& pool, Cache cache,
                                                             CollectionInfo info, size_t shards,
                                                             Listener on_change) {
  std::shared_ptr<Collection> collection(
      new Collection(store, pool, std::move(cache), std::move(info), std::move(on_change)));
  Snapshot empty{.catalogue = std::make_shared<Catalogue>()};
  for (size_t i = 0; i < shards; ++i)
    empty.shards.emplace_back(collection->info().dimension,
                              !collection->info().tenant_field.empty());
  ABSL_RETURN_IF_ERROR(
      About(collection->Load(empty), "collection ", Quoted(collection->info().name)));
  return collection;
}

SnapshotPtr Collection::Current() const {
  absl::ReaderMutexLock lock(current_mu_);
  return current_;
}

absl::StatusOr<SnapshotPtr> Collection::Change(Decision decide, const StagedIndexes* staged) {
  absl::MutexLock lock(write_mu_);
  SnapshotPtr base = Current();
  if (behind_) {
    ABSL_ASSIGN_OR_RETURN(base, FollowAndPublish(*base, base->shards));
  }
  Batch batch;
  ABSL_RETURN_IF_ERROR(decide(*base, batch));
  const absl::Cleanup tell = [this] { on_change_(shared_from_this()); };
  if (batch.empty()) return base;
  ABSL_RETURN_IF_ERROR(CheckOpen());

  behind_ = true;  // Even a commit that reports an error may have reached the disk.
  ABSL_RETURN_IF_ERROR(store_.Commit(info_->id, base->revision, batch));
  std::vector<Shard> shards = base->shards;
  for (size_t i = 0; staged != nullptr && i < shards.size(); ++i) {
    shards[i] = shards[i].With(staged->version, staged->by_shard[i]);
  }
  return FollowAndPublish(*base, std::move(shards));
}

absl::Status Collection::Compact(Task& task) {
  const std::unique_lock layout(layout_mu_, std::try_to_lock);
  if (!layout || !CheckOpen().ok()) return absl::OkStatus();
  const SnapshotPtr base = Current();
  std::vector<Shard> shards;
  for (const Shard& shard : base->shards) {
    ABSL_ASSIGN_OR_RETURN(Shard compacted, shard.Compacted(task));
    shards.push_back(std::move(compacted));
  }
  // Most of what was written meanwhile is replayed before writers have to wait.
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr nearly, Follow(*base, std::move(shards)));
  absl::MutexLock lock(write_mu_);
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr done, FollowAndPublish(*nearly, nearly->shards));
  return store_.TrimLog(info_->id, done->revision);
}

absl::StatusOr<SnapshotPtr> Collection::Follow(const Snapshot& base,
                                               std::vector<Shard> shards) const {
  std::vector<Shard::Follower> followers;
  followers.reserve(shards.size());
  for (Shard& shard : shards) followers.emplace_back(std::move(shard));
  ABSL_ASSIGN_OR_RETURN(const LogEnd end, ReadLog(base, followers));
  if (!end.left_out.empty()) return ToStatus(end.left_out.front());

  auto next = std::make_shared<Snapshot>(info_, end.revision, base.catalogue);
  if (!end.entries.empty()) {
    ABSL_ASSIGN_OR_RETURN(Catalogue catalogue, base.catalogue->After(end.entries));
    next->catalogue = std::make_shared<Catalogue>(std::move(catalogue));
  }
  ABSL_RETURN_IF_ERROR(Index(std::move(followers), *next));
  return next;
}

absl::StatusOr<LogEnd> Collection::ReadLog(const Snapshot& base,
                                           std::vector<Shard::Follower>& followers) const {
  bool fits = true;
  const auto apply = [&](const RecordView& record, Revision revision) {
    fits = record.vector.empty() || record.vector.size() == info_->dimension;
    if (fits) followers[base.ShardOf(record.id)].Apply(record, revision);
    return fits;
  };
  absl::StatusOr<LogEnd> end = store_.ReadLog(info_->id, base.revision, apply);
  if (!fits) return absl::DataLossError("the stored dimension is not that of the records");
  return end;
}

absl::Status Collection::Index(std::vector<Shard::Follower> followers, Snapshot& next) const {
  const Recipes recipes = next.catalogue->LoadedRecipes();
  Task task(pool_, Priority::kForeground);  // What is committed cannot be called off.
  for (Shard::Follower& follower : followers) {
    const auto images = [&](VersionNumber number) {
      return ReadIndexImage(cache_, *next.catalogue->versions.at(number), next.shards.size(),
                            followers.size());
    };
    ABSL_ASSIGN_OR_RETURN(Shard shard, std::move(follower).Finish(recipes, task, images));
    next.shards.push_back(std::move(shard));
  }
  return absl::OkStatus();
}

absl::StatusOr<SnapshotPtr> Collection::FollowAndPublish(const Snapshot& base,
                                                         std::vector<Shard> shards) {
  ABSL_ASSIGN_OR_RETURN(SnapshotPtr next, Follow(base, std::move(shards)));
  behind_ = false;
  Publish(next);
  return next;
}

void Collection::Publish(SnapshotPtr next) {
  absl::MutexLock lock(current_mu_);
  current_.swap(next);  // The old one is freed after the unlock.
}

}  // namespace isotrope
