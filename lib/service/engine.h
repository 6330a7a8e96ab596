#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/pool.h"
#include "lib/service/aliases.h"
#include "lib/service/collection.h"
#include "lib/service/jobs.h"
#include "lib/service/ledger.h"
#include "lib/service/memory_budget.h"
#include "lib/service/node.h"
#include "lib/service/upkeep.h"
#include "lib/store/store.h"

namespace isotrope {

struct EngineOptions {
  // The threads that compute. Zero: one for each core that this process may use.
  size_t threads = 0;
  // The shards that each collection is held in. Exact answers and statistics do not depend on it.
  size_t shards = 1;
  // Where to keep what makes a restart quick.
  Cache cache;
  // The limit of the MemoryBudget, in bytes.
  size_t memory = 0;
  // Vectors beyond `vector_memory`, by default half of the budget, are mapped from files in this
  // folder. Without one, all stay in memory.
  std::filesystem::path vector_folder;
  std::optional<size_t> vector_memory;

  // These make it a node of a cluster, which needs a SharedStore.
  std::shared_ptr<Peers> peers;
  Share share;
  std::string node;  // Unique to this process.
  absl::Duration log_age = absl::Minutes(10);
};

// The collections of one store, and the threads that work on them. lib/api has what can be asked of
// it. Thread-safe.
class Engine {
 public:
  // Returns when every collection can serve.
  static absl::StatusOr<std::unique_ptr<Engine>> Open(std::unique_ptr<Store> store,
                                                      const EngineOptions& options);
  // Unfinished jobs fail. No call may be under way.
  ~Engine();

  absl::StatusOr<std::shared_ptr<Collection>> Create(CollectionInfo info);
  absl::Status Drop(std::string_view name);
  // By its own name or an alias.
  absl::StatusOr<std::shared_ptr<Collection>> Find(std::string_view name) const;
  // Null if there is none.
  std::shared_ptr<Collection> FindById(CollectionId id) const;
  // In order of name.
  std::vector<std::shared_ptr<Collection>> List() const;

  // The collection's newest snapshot. Unavailable: that is older than `min_revision`.
  absl::StatusOr<SnapshotPtr> Read(std::string_view name, Revision min_revision) const;

  // A place for one shadow search, held while the result lives. Null if too many are under way.
  std::shared_ptr<void> ReserveShadow();
  // Runs such a search at background priority, on a thread that may wait for other nodes.
  void PostShadow(absl::AnyInvocable<void() &&> search);

  // Runs `change` while nothing else, on any node, creates or drops a collection or moves an alias.
  absl::Status ChangeNames(absl::FunctionRef<absl::Status()> change);
  // Takes up the collections and aliases as the store has them.
  absl::Status ReadNames();
  // Whether that was last done at this SharedStore::Heads::names.
  bool HasNames(int64_t names) const { return names_ == names; }

  // Null in an embedded server.
  Node* node() { return node_.get(); }

  Aliases& aliases() { return aliases_; }
  Ledger& ledger() { return ledger_; }
  Store& store() { return *store_; }
  Pool& pool() { return pool_; }
  MemoryBudget& memory() { return memory_; }
  Jobs& jobs() { return jobs_; }
  Upkeep& upkeep() { return upkeep_; }

 private:
  Engine(std::unique_ptr<Store> store, const EngineOptions& options);

  absl::Status ReadNamesLocked();
  absl::StatusOr<std::shared_ptr<Collection>> Adopt(CollectionInfo info);
  void Forget(Collection& collection);
  void RemoveStaleCaches() const;

  const size_t shards_;
  const Cache cache_;
  const std::unique_ptr<Store> store_;
  const std::shared_ptr<Peers> peers_;
  MemoryBudget memory_;
  const std::shared_ptr<VectorRoom> room_;
  const std::unique_ptr<Cluster> cluster_;
  Aliases aliases_{*store_};
  Ledger ledger_{*store_};
  std::atomic<size_t> shadows_ = 0;
  Pool pool_;
  absl::Mutex naming_mu_;  // Held through ChangeNames() and ReadNames().
  std::atomic<int64_t> names_ = -1;
  mutable absl::Mutex mu_;
  std::map<std::string, std::shared_ptr<Collection>, std::less<>> collections_ ABSL_GUARDED_BY(mu_);
  std::map<CollectionId, std::shared_ptr<Collection>> by_id_ ABSL_GUARDED_BY(mu_);
  Upkeep upkeep_{pool_, memory_, *room_};
  Jobs jobs_;
  std::unique_ptr<Pool> shadow_threads_;
  std::unique_ptr<Node> node_;
};

}  // namespace isotrope
