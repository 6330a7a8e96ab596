#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>

#include "absl/synchronization/mutex.h"
#include "lib/base/pool.h"
#include "lib/service/cluster.h"

namespace isotrope {

// Asks the store where the logs end, on a thread of its own: so requests that come together share
// one query, and none hangs with the store. It keeps Cluster::store_is_up. Thread-safe.
class HeadReader {
 public:
  explicit HeadReader(Cluster& cluster);
  ~HeadReader();

  // As of some moment within this call. It has at least these collections, or with none, all.
  // Null if the store is down, or takes over a second.
  std::shared_ptr<const SharedStore::Heads> Read(const std::set<CollectionId>& wanted);

 private:
  struct Query {
    bool of_all = false;
    std::set<CollectionId> wanted;
    bool done = false;
    std::shared_ptr<const SharedStore::Heads> heads;
  };

  void Work();

  Cluster& cluster_;
  absl::Mutex mu_;
  std::shared_ptr<Query> next_ ABSL_GUARDED_BY(mu_);
  bool closing_ ABSL_GUARDED_BY(mu_) = false;
  Pool thread_{1};  // Last, so that it is joined first.
};

}  // namespace isotrope
