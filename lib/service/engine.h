#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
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
  // In order of name.
  std::vector<std::shared_ptr<Collection>> List() const;

  // The collection's newest snapshot. Unavailable: that is older than `min_revision`.
  absl::StatusOr<SnapshotPtr> Read(std::string_view name, Revision min_revision) const;

  // A place for one shadow search, held while the result lives. Null if too many are under way.
  std::shared_ptr<void> ReserveShadow();

  // Keeps collections from being created or dropped, and aliases from moving.
  [[nodiscard]] absl::MutexLock HoldNames() { return absl::MutexLock(naming_mu_); }

  Aliases& aliases() { return aliases_; }
  Ledger& ledger() { return ledger_; }
  Store& store() { return *store_; }
  Pool& pool() { return pool_; }
  MemoryBudget& memory() { return memory_; }
  Jobs& jobs() { return jobs_; }
  Upkeep& upkeep() { return upkeep_; }

 private:
  Engine(std::unique_ptr<Store> store, const EngineOptions& options);

  absl::StatusOr<std::shared_ptr<Collection>> Adopt(CollectionInfo info);

  void RemoveStaleCaches() const;

  const size_t shards_;
  const Cache cache_;
  const std::unique_ptr<Store> store_;
  Aliases aliases_{*store_};
  Ledger ledger_{*store_};
  std::atomic<size_t> shadows_ = 0;
  MemoryBudget memory_;
  Pool pool_;
  absl::Mutex naming_mu_;  // Held through a whole Create() or Drop().
  mutable absl::Mutex mu_;
  std::map<std::string, std::shared_ptr<Collection>, std::less<>> collections_ ABSL_GUARDED_BY(mu_);
  Upkeep upkeep_{pool_, memory_};
  Jobs jobs_{pool_, memory_};
};

}  // namespace isotrope
