#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/pool.h"
#include "lib/service/history.h"
#include "lib/service/snapshot.h"
#include "lib/store/cache.h"
#include "lib/store/store.h"

namespace isotrope {

using SnapshotPtr = std::shared_ptr<const Snapshot>;

// A version's index for each shard, built aside from some earlier snapshot.
struct StagedIndexes {
  VersionNumber version = 0;
  std::vector<VersionIndex> by_shard;
  uint64_t layout = 0;  // That snapshot's.
};

// Keeps a collection's memory in step with its log. Thread-safe.
class Collection : public std::enable_shared_from_this<Collection> {
 public:
  using Listener = std::function<void(const std::shared_ptr<Collection>&)>;
  // Looks at the newest snapshot, and either fills the batch or refuses.
  using Decision = absl::FunctionRef<absl::Status(const Snapshot&, Batch&)>;

  // What the collections of one engine share.
  struct Host {
    Store& store;
    Pool& pool;
    std::shared_ptr<VectorRoom> room;
    size_t shards;     // In this process.
    Cluster* cluster;  // Null in an embedded server.
    // Called after each change, even an empty one, which is how the end of a job lets a skipped
    // Compact() run. It must not block.
    Listener on_change;
  };

  // Reads the whole log. Damaged records are logged and left out. A damaged catalogue closes the
  // collection: it has no loaded version, and refuses every change but Repair().
  static absl::StatusOr<std::shared_ptr<Collection>> Open(Host host, Cache cache,
                                                          CollectionInfo info);

  // Never waits for a write. The result outlives later changes.
  SnapshotPtr Current() const;
  // The same, but in a cluster that has lost its store, the newest that every shard has.
  SnapshotPtr Readable() const;

  // Commits what `decide` puts in the batch, reads it back from the log, and returns the snapshot
  // that holds it. No other change comes between. `staged` spares the shards from building the
  // index of a version that the batch adds, loads or replans; it is read after `decide` returns.
  absl::StatusOr<SnapshotPtr> Change(Decision decide, const StagedIndexes* staged = nullptr);

  // Hold this from taking a snapshot until committing the indexes built from it. It keeps out
  // Compact(), which renumbers the rows.
  [[nodiscard]] absl::ReaderMutexLock HoldLayout() { return absl::ReaderMutexLock(layout_mu_); }

  // Frees the dead rows, beside searches and writes. Does nothing while the layout is held.
  absl::Status Compact(Task& task);

  // DataLoss: the collection is closed.
  absl::Status CheckOpen() const;
  // The records and entries that were left out, and are still missing. At least 1 while it is
  // closed.
  size_t left_out() const;

  // Writes these damaged records again where memory has them, and removes the others. Removes
  // damaged entries with what depends on them, and opens the collection if it was closed.
  absl::Status Repair(std::span<const Damage> damage, Task& task);

  // These are for a cluster, where other nodes commit too.

  // Follows the log up to `head`, or reads it all anew if it cannot be followed from here.
  absl::Status CatchUp(LogPosition head);
  // Builds the indexes that other nodes have planned, beside searches and writes.
  absl::Status BuildMissingIndexes(Task& task);
  // Writes again each record that was left out here, and that another replica still holds.
  absl::Status RecoverFromReplicas(Task& task);
  History& history() { return history_; }

  // Claims `work` on this collection for this node, and catches up with what others have done.
  // Null if another node is at it.
  absl::StatusOr<SharedStore::Lock> Claim(std::string_view work);

  const CollectionInfo& info() const { return *info_; }
  const Cache& cache() const { return cache_; }
  void MarkDropped() { dropped_ = true; }
  bool dropped() const { return dropped_; }

 private:
  using Draft = std::shared_ptr<Snapshot>;  // One that is not published yet.
  static constexpr Revision kNewest = std::numeric_limits<int64_t>::max();

  Collection(Host host, Cache cache, CollectionInfo info);

  // Holds every other writer off, on any node, and gives `work` the newest snapshot.
  absl::StatusOr<SnapshotPtr> AsOnlyWriter(
      absl::FunctionRef<absl::StatusOr<SnapshotPtr>(const SnapshotPtr&)> work);
  absl::StatusOr<SnapshotPtr> Commit(const Snapshot& base, const Batch& batch,
                                     const StagedIndexes* staged);
  absl::StatusOr<SharedStore::Lock> TakeWritersTurn();
  absl::Status StepTo(LogPosition head);
  absl::StatusOr<LogPosition> ReadHead() const;

  absl::Status Load();
  SnapshotPtr Publish(Draft next);
  Draft NewDraft(LogPosition position, size_t total) const;
  // With all that `base` holds besides its shards.
  Draft DraftAfter(const Snapshot& base, LogPosition position, size_t total) const;

  // The snapshot that `shards`, which stand at the revision of `base`, reach by the log.
  // Only a shared log can stop at `through`.
  absl::StatusOr<Draft> Follow(const Snapshot& base, std::vector<Shard> shards,
                               Revision through) const;
  absl::StatusOr<SharedStore::Stretch> ReadLog(
      LogPosition after, Revision through, std::vector<Shard::Follower>& followers,
      absl::FunctionRef<void(std::string_view id)> on_change) const;
  absl::Status Index(std::vector<Shard::Follower> followers, Snapshot& next) const;

  const Host host_;
  const Cache cache_;
  const std::shared_ptr<const CollectionInfo> info_;
  std::atomic<bool> dropped_ = false;

  absl::Mutex layout_mu_;       // Taken before write_mu_.
  absl::Mutex turn_mu_;         // Likewise. A writer waits for other nodes under this alone.
  bool turn_is_stuck_ = false;  // Guarded by turn_mu_.
  absl::Mutex write_mu_;
  bool behind_ = false;  // The log may hold more than current_. Guarded by write_mu_.
  mutable absl::Mutex current_mu_;
  SnapshotPtr current_ ABSL_GUARDED_BY(current_mu_);
  absl::Status closed_ ABSL_GUARDED_BY(current_mu_);

  size_t lost_entries_ ABSL_GUARDED_BY(current_mu_) = 0;

  History history_;
  const std::shared_ptr<Ceiling> ceiling_ = std::make_shared<Ceiling>();
  mutable SnapshotPtr at_ceiling_ ABSL_GUARDED_BY(current_mu_);
};

}  // namespace isotrope
