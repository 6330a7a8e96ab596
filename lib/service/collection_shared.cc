// How a collection keeps up with what other nodes commit.

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "lib/base/errors.h"
#include "lib/service/collection.h"

namespace isotrope {

// The lock only spares writers from deciding twice, since a commit names the revision that it
// follows. So a node that hangs while holding it is passed by.
absl::StatusOr<SharedStore::Lock> Collection::TakeWritersTurn() {
  constexpr absl::Duration kLongestTurn = absl::Seconds(10);
  if (host_.cluster == nullptr) return nullptr;
  auto turn = host_.cluster->store.Acquire(absl::StrCat("write/", info_->id),
                                           turn_is_stuck_ ? absl::Milliseconds(20) : kLongestTurn);
  turn_is_stuck_ = turn.ok() && *turn == nullptr;
  return turn;
}

absl::StatusOr<LogPosition> Collection::ReadHead() const {
  ABSL_ASSIGN_OR_RETURN(const auto heads, host_.cluster->store.ReadHeads(info_->id));
  if (heads.collections.empty())
    return NotFound("collection ", Quoted(info_->name), " was dropped");
  return heads.collections.begin()->second;
}

absl::Status Collection::CatchUp(LogPosition head) {
  if (Current()->position() == head) return absl::OkStatus();
  absl::MutexLock lock(write_mu_);
  return StepTo(head);
}

absl::Status Collection::StepTo(LogPosition head) {
  SnapshotPtr base = Current();
  if (base->position() == head) return absl::OkStatus();
  const absl::Cleanup tell = [this] { host_.on_change(shared_from_this()); };
  while (true) {
    // One revision at a time, since another node may ask about any recent one. A node that is
    // ahead of `head` takes no step, but learns whether the store still has its history.
    Revision through = base->revision + (base->revision < head.revision ? 1 : 0);
    if (head.revision > through + History::kRevisions) through = head.revision - 16;
    absl::StatusOr<Draft> next = CheckOpen().ok() ? Follow(*base, base->shards, through)
                                                  : absl::StatusOr<Draft>(CheckOpen());
    if (absl::IsOutOfRange(next.status()) || absl::IsDataLoss(next.status())) {
      LOG(WARNING) << "reading collection " << info_->name << " anew: " << next.status().message();
      cache_.KeepOnly({});  // It may be of a history that the store has lost.
      return Load();
    }
    ABSL_RETURN_IF_ERROR(next.status());
    if ((*next)->revision == base->revision) return absl::OkStatus();
    base = Publish(*std::move(next));
    if (base->revision >= head.revision) return absl::OkStatus();
  }
}

SnapshotPtr Collection::Readable() const {
  SnapshotPtr newest = Current();
  const Revision ceiling = ceiling_->get();
  if (ceiling >= newest->revision || host_.cluster->store_is_up) return newest;
  const History::Moment moment = history_.At(ceiling);
  if (moment.share == nullptr) return newest;
  absl::MutexLock lock(current_mu_);
  if (at_ceiling_ == nullptr || at_ceiling_->revision != ceiling) {
    const Draft earlier = DraftAfter(*moment.share, moment.share->position(), moment.total);
    earlier->shards = moment.share->shards;
    at_ceiling_ = earlier;
  }
  return at_ceiling_;
}

absl::Status Collection::BuildMissingIndexes(Task& task) {
  const auto layout = HoldLayout();
  for (const auto& [number, recipe] : Current()->catalogue->LoadedRecipes()) {
    const SnapshotPtr base = Current();
    if (base->shards.front().HasIndex(number, recipe)) continue;
    ABSL_ASSIGN_OR_RETURN(VersionIndex index, base->shards.front().BuildIndex(recipe, task));

    absl::MutexLock lock(write_mu_);
    const SnapshotPtr now = Current();
    const Recipes wanted = now->catalogue->LoadedRecipes();
    if (now->layout != base->layout || !wanted.contains(number) ||
        now->shards.front().HasIndex(number, wanted.at(number))) {
      continue;
    }
    Draft next = DraftAfter(*now, now->position(), now->count());
    ABSL_RETURN_IF_ERROR(Index({Shard::Follower(now->shards.front().With(number, index))}, *next));
    Publish(std::move(next));
  }
  return absl::OkStatus();
}

absl::StatusOr<SharedStore::Lock> Collection::Claim(std::string_view work) {
  ABSL_ASSIGN_OR_RETURN(SharedStore::Lock lock,
                        Volunteer(host_.store, absl::StrCat(work, "/", info_->id)));
  if (lock != nullptr && host_.cluster != nullptr) {
    ABSL_ASSIGN_OR_RETURN(const LogPosition head, ReadHead());
    ABSL_RETURN_IF_ERROR(CatchUp(head));
  }
  return lock;
}

}  // namespace isotrope
