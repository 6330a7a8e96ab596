#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/pool.h"
#include "lib/service/snapshot.h"
#include "lib/store/cache.h"
#include "lib/store/store.h"

namespace isotrope {

using SnapshotPtr = std::shared_ptr<const Snapshot>;

// A version's index for each shard, built aside from some earlier snapshot.
struct StagedIndexes {
  VersionNumber version = 0;
  std::vector<VersionIndex> by_shard;
};

// Keeps a collection's memory in step with its log. Thread-safe.
class Collection : public std::enable_shared_from_this<Collection> {
 public:
  using Listener = std::function<void(const std::shared_ptr<Collection>&)>;
  // Looks at the newest snapshot, and either fills the batch or refuses.
  using Decision = absl::FunctionRef<absl::Status(const Snapshot&, Batch&)>;

  // Reads the whole log. Damaged records are logged and left out. A damaged catalogue closes the
  // collection: it has no loaded version, and refuses every change but Repair().
  // `on_change` is called after each Change(), even an empty one, which is how the end of a job
  // lets a skipped Compact() run. It must not block.
  static absl::StatusOr<std::shared_ptr<Collection>> Open(Store& store, Pool& pool, Cache cache,
                                                          CollectionInfo info, size_t shards,
                                                          Listener on_change);

  // Never waits for a write. The result outlives later changes.
  SnapshotPtr Current() const;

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
  // The records and entries that were left out, until Repair(). At least 1 while it is closed.
  size_t left_out() const { return left_out_; }

  // Writes these damaged records again where memory has them, and removes the others. Removes
  // damaged entries with what depends on them, and opens the collection if it was closed.
  absl::Status Repair(std::span<const Damage> damage);

  const CollectionInfo& info() const { return *info_; }
  const Cache& cache() const { return cache_; }
  void MarkDropped() { dropped_ = true; }
  bool dropped() const { return dropped_; }

 private:
  Collection(Store& store, Pool& pool, Cache cache, CollectionInfo info, Listener on_change);

  absl::Status Load(const Snapshot& empty);
  absl::Status Close(const absl::Status& cause, Snapshot& snapshot);
  void Publish(SnapshotPtr next);

  // The snapshot that `shards`, which stand at the revision of `base`, reach by the log.
  absl::StatusOr<SnapshotPtr> Follow(const Snapshot& base, std::vector<Shard> shards) const;
  absl::StatusOr<SnapshotPtr> FollowAndPublish(const Snapshot& base, std::vector<Shard> shards);
  absl::StatusOr<LogEnd> ReadLog(const Snapshot& base,
                                 std::vector<Shard::Follower>& followers) const;
  absl::Status Index(std::vector<Shard::Follower> followers, Snapshot& next) const;

  Store& store_;
  Pool& pool_;
  const Cache cache_;
  const std::shared_ptr<const CollectionInfo> info_;
  const Listener on_change_;
  std::atomic<bool> dropped_ = false;
  std::atomic<size_t> left_out_ = 0;

  absl::Mutex layout_mu_;  // Taken before write_mu_.
  absl::Mutex write_mu_;
  bool behind_ = false;  // The log may hold more than current_. Guarded by write_mu_.
  mutable absl::Mutex current_mu_;
  SnapshotPtr current_ ABSL_GUARDED_BY(current_mu_);
  absl::Status closed_ ABSL_GUARDED_BY(current_mu_);
};

}  // namespace isotrope
