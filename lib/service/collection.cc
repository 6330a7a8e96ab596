#include "lib/service/collection.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/service/mending.h"
#include "lib/service/saved_indexes.h"

namespace isotrope {
namespace {

// Another node's index over fewer rows than this is built while the log waits.
constexpr size_t kRowsIndexedAtOnce = 2048;

// Leaves to BuildMissingIndexes() what would hold up the log. An earlier plan serves until then.
Recipes ThoseAtHand(const Shard& shard, const Recipes& wanted) {
  if (shard.count() < kRowsIndexedAtOnce) return wanted;
  Recipes at_hand;
  for (const auto& [number, recipe] : wanted) {
    if (!shard.HasIndex(number)) continue;
    at_hand[number] = shard.HasIndex(number, recipe) ? recipe : shard.index(number).recipe();
  }
  return at_hand;
}

constexpr size_t kMostDamageLogged = 20;

absl::StatusOr<std::shared_ptr<const Catalogue>> CatalogueOf(const LogEnd& end) {
  const auto damaged = std::ranges::find(end.left_out, Damage::kEntry, &Damage::kind);
  if (damaged != end.left_out.end()) return ToStatus(*damaged);
  return WholeCatalogue(end.entries);
}

std::shared_ptr<const LostIds> LostRecords(const LogEnd& end) {
  auto ids = std::make_shared<LostIds>();
  for (const Damage& item : end.left_out) {
    if (item.kind == Damage::kRecord) ids->insert(item.key);
  }
  return ids->empty() ? nullptr : ids;
}

}  // namespace

Collection::Collection(Host host, Cache cache, CollectionInfo info)
    : host_(std::move(host)),
      cache_(std::move(cache)),
      info_(std::make_shared<CollectionInfo>(std::move(info))) {}

absl::StatusOr<std::shared_ptr<Collection>> Collection::Open(Host host, Cache cache,
                                                             CollectionInfo info) {
  std::shared_ptr<Collection> collection(
      new Collection(std::move(host), std::move(cache), std::move(info)));
  ABSL_RETURN_IF_ERROR(About(collection->Load(), "collection ", Quoted(collection->info().name)));
  return collection;
}

absl::Status Collection::Load() {
  std::vector<Shard::Follower> followers;
  for (size_t i = 0; i < host_.shards; ++i) {
    followers.emplace_back(Shard(Rows(info_->dimension, !info_->tenant_field.empty(), host_.room)));
  }
  const absl::StatusOr<SharedStore::Stretch> read =
      ReadLog({}, kNewest, followers, [](std::string_view) {});
  const SharedStore::Stretch nothing;
  const auto& [end, stamp, total] = read.ok() ? *read : nothing;
  Draft first = NewDraft({end.revision, stamp}, total);
  if (const SnapshotPtr earlier = Current()) first->layout = earlier->layout + 1;
  first->lost = LostRecords(end);
  for (size_t i = 0; i < std::min(end.left_out.size(), kMostDamageLogged); ++i) {
    LOG(ERROR) << "collection " << info_->name << ": " << ToStatus(end.left_out[i]).message();
  }

  const auto catalogue = read.ok() ? CatalogueOf(end) : read.status();
  // Any other failure may pass, so the start fails.
  if (!catalogue.ok() && !absl::IsDataLoss(catalogue.status())) return catalogue.status();
  ABSL_ASSIGN_OR_RETURN(first->catalogue, catalogue.ok() ? catalogue : StandInCatalogue(*info_));
  ABSL_RETURN_IF_ERROR(Index(std::move(followers), *first));
  {
    absl::MutexLock lock(current_mu_);
    closed_ = About(catalogue.status(), "collection ", Quoted(info_->name),
                    " is closed until it is repaired");
    lost_entries_ = std::max<size_t>(
        std::ranges::count(end.left_out, Damage::kEntry, &Damage::kind), closed_.ok() ? 0 : 1);
    LOG_IF(ERROR, !closed_.ok()) << closed_.message();
  }
  Publish(std::move(first));
  return absl::OkStatus();
}

SnapshotPtr Collection::Current() const {
  absl::ReaderMutexLock lock(current_mu_);
  return current_;
}

absl::StatusOr<SnapshotPtr> Collection::Change(Decision decide, const StagedIndexes* staged) {
  return AsOnlyWriter([&](const SnapshotPtr& base) -> absl::StatusOr<SnapshotPtr> {
    Batch batch;
    ABSL_RETURN_IF_ERROR(decide(*base, batch));
    const absl::Cleanup tell = [this] { host_.on_change(shared_from_this()); };
    if (batch.empty()) {
      ABSL_RETURN_IF_ERROR(host_.cluster ? host_.cluster->store.AwaitDurable() : absl::OkStatus());
      return base;
    }
    ABSL_RETURN_IF_ERROR(CheckOpen());
    return Commit(*base, batch, staged);
  });
}

absl::StatusOr<SnapshotPtr> Collection::AsOnlyWriter(
    absl::FunctionRef<absl::StatusOr<SnapshotPtr>(const SnapshotPtr&)> work) {
  absl::MutexLock queue(turn_mu_);
  ABSL_ASSIGN_OR_RETURN(const auto turn, TakeWritersTurn());
  absl::MutexLock lock(write_mu_);
  if (host_.cluster != nullptr) {
    ABSL_ASSIGN_OR_RETURN(const LogPosition head, ReadHead());
    ABSL_RETURN_IF_ERROR(StepTo(head));
  } else if (const SnapshotPtr base = Current(); behind_) {
    ABSL_ASSIGN_OR_RETURN(Draft next, Follow(*base, base->shards, kNewest));
    Publish(std::move(next));
  }
  return work(Current());
}

absl::StatusOr<SnapshotPtr> Collection::Commit(const Snapshot& base, const Batch& batch,
                                               const StagedIndexes* staged) {
  behind_ = true;  // Even a commit that reports an error may have reached the disk.
  const absl::Status committed = host_.store.Commit(info_->id, base.revision, batch);
  ABSL_RETURN_IF_ERROR(absl::IsAborted(committed) ? Outdated(committed.message()) : committed);
  std::vector<Shard> shards = base.shards;
  for (size_t i = 0; staged != nullptr && staged->layout == base.layout && i < shards.size(); ++i) {
    shards[i] = shards[i].With(staged->version, staged->by_shard[i]);
  }
  absl::StatusOr<Draft> next = Follow(base, std::move(shards), base.revision + 1);
  if (next.ok()) return Publish(*std::move(next));
  return absl::UnavailableError(
      absl::StrCat("the change was committed as revision ", base.revision + 1,
                   ", but cannot be read back yet: ", next.status().message()));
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
  ABSL_ASSIGN_OR_RETURN(const Draft nearly, Follow(*base, std::move(shards), Current()->revision));
  absl::MutexLock lock(write_mu_);
  if (Current()->layout != base->layout) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(Draft next, Follow(*nearly, nearly->shards, Current()->revision));
  const SnapshotPtr done = Publish(std::move(next));
  // A shared log is trimmed by age, since other nodes may be further behind.
  return host_.cluster != nullptr ? absl::OkStatus()
                                  : host_.store.TrimLog(info_->id, done->revision);
}

absl::StatusOr<Collection::Draft> Collection::Follow(const Snapshot& base,
                                                     std::vector<Shard> shards,
                                                     Revision through) const {
  std::vector<Shard::Follower> followers;
  followers.reserve(shards.size());
  for (Shard& shard : shards) followers.emplace_back(std::move(shard));
  std::shared_ptr<LostIds> still_lost;  // Copied only when it changes.
  const auto on_change = [&](std::string_view id) {
    if (!base.IsLost(id)) return;
    if (still_lost == nullptr) still_lost = std::make_shared<LostIds>(*base.lost);
    still_lost->erase(std::string(id));
  };
  ABSL_ASSIGN_OR_RETURN(const auto read, ReadLog(base.position(), through, followers, on_change));
  if (!read.end.left_out.empty()) return ToStatus(read.end.left_out.front());

  Draft next = DraftAfter(base, {read.end.revision, read.stamp}, read.records);
  if (still_lost != nullptr) next->lost = still_lost->empty() ? nullptr : still_lost;
  if (!read.end.entries.empty()) {
    ABSL_ASSIGN_OR_RETURN(Catalogue catalogue, base.catalogue->After(read.end.entries));
    next->catalogue = std::make_shared<Catalogue>(std::move(catalogue));
  }
  ABSL_RETURN_IF_ERROR(Index(std::move(followers), *next));
  return next;
}

absl::StatusOr<SharedStore::Stretch> Collection::ReadLog(
    LogPosition after, Revision through, std::vector<Shard::Follower>& followers,
    absl::FunctionRef<void(std::string_view id)> on_change) const {
  bool fits = true;
  const auto apply = [&](const RecordView& record, Revision revision) {
    fits = record.vector.empty() || record.vector.size() == info_->dimension;
    const size_t shard = followers.size() == 1 ? 0 : BucketOf(record.id) % followers.size();
    if (fits) followers[shard].Apply(record, revision);
    on_change(record.id);
    GiveWay();
    return fits;
  };
  SharedStore::Stretch read;
  if (const Cluster* cluster = host_.cluster) {
    ABSL_ASSIGN_OR_RETURN(
        read, cluster->store.ReadShare(info_->id, after, through, cluster->share, apply));
  } else {
    ABSL_ASSIGN_OR_RETURN(read.end, host_.store.ReadLog(info_->id, after.revision, apply));
  }
  if (!fits) return absl::DataLossError("the stored dimension is not that of the records");
  return read;
}

absl::Status Collection::Index(std::vector<Shard::Follower> followers, Snapshot& next) const {
  const Recipes loaded = next.catalogue->LoadedRecipes();
  // What is committed cannot be called off. In a cluster, searches wait for it.
  Task task(host_.pool, host_.cluster != nullptr ? Priority::kForeground : Priority::kBackground);
  for (Shard::Follower& follower : followers) {
    const auto images = [&](VersionNumber number) {
      return ReadIndexImage(cache_, next, number, followers.size());
    };
    const bool others_can_serve = host_.cluster != nullptr && !host_.cluster->peers.empty();
    const Recipes recipes = others_can_serve ? ThoseAtHand(follower.base(), loaded) : loaded;
    ABSL_ASSIGN_OR_RETURN(Shard shard, std::move(follower).Finish(recipes, task, images));
    next.shards.push_back(std::move(shard));
  }
  return absl::OkStatus();
}

Collection::Draft Collection::NewDraft(LogPosition position, size_t total) const {
  auto draft = std::make_shared<Snapshot>(info_, position.revision);
  if (host_.cluster == nullptr) return draft;
  draft->stamp = position.stamp;
  RemoteShards& remote = draft->remote.emplace(
      RemoteShards{.cluster = host_.cluster, .total = total, .ceiling = ceiling_});
  remote.subject.set_shards(host_.cluster->share.of);
  remote.subject.set_collection(info_->id);
  remote.subject.set_revision(position.revision);
  remote.subject.set_stamp(position.stamp);
  return draft;
}

Collection::Draft Collection::DraftAfter(const Snapshot& base, LogPosition position,
                                         size_t total) const {
  Draft draft = NewDraft(position, total);
  draft->catalogue = base.catalogue;
  draft->layout = base.layout;
  draft->lost = base.lost;
  return draft;
}

SnapshotPtr Collection::Publish(Draft next) {
  behind_ = false;
  const SnapshotPtr old = Current();  // It is freed after the unlock.
  absl::MutexLock lock(current_mu_);
  // Under the lock, so that whoever finds it in the history gets no earlier one from Current().
  if (next->remote) {
    auto share = std::make_shared<Snapshot>(info_, next->revision, next->catalogue, next->shards,
                                            std::nullopt, next->stamp, next->layout, next->lost);
    next->remote->pin = history_.Add(std::move(share), next->remote->total).pin;
    ceiling_->Lift();
  }
  at_ceiling_.reset();
  return current_ = std::move(next);
}

}  // namespace isotrope
