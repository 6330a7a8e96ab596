#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "isotrope/store/v1/drift.pb.h"
#include "lib/service/collection.h"
#include "lib/store/store.h"

namespace isotrope {

// Samples each collection's queries into its stored history. A search only copies the few that are
// sampled; they are summed later, on another thread. A crash loses the last half minute's.
// Thread-safe.
class QueryLog {
 public:
  explicit QueryLog(Store& store) : store_(store) {}

  // How many of `offered` queries to Add(): all of a burst of 4,096, and then ten a second.
  size_t Admit(CollectionId collection, size_t offered);
  // Never blocks.
  void Add(std::shared_ptr<const Collection> collection, std::vector<v1::UnusualQuery> queries);

  // Brings the stored history up to date with the waiting queries and the policy, and returns it.
  absl::StatusOr<stored::QueryHistory> Save(const Collection& collection);
  // Does that for each collection that has waited long enough, or for all.
  void SaveDue(bool all);

  absl::Status Forget(CollectionId collection);

  // As of the last Save().
  std::optional<v1::Drift> Latest(CollectionId collection) const;

 private:
  struct Entry {
    absl::Time spent_until = absl::InfinitePast();  // When its allowance is whole again.
    std::shared_ptr<const Collection> collection;   // Only while queries wait.
    std::vector<v1::UnusualQuery> waiting;
    absl::Time due = absl::InfinitePast();
    std::optional<v1::Drift> latest;
  };

  Store& store_;
  absl::Mutex save_mu_;  // Taken before mu_.
  mutable absl::Mutex mu_;
  std::map<CollectionId, Entry> entries_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
