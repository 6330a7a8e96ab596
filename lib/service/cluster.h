#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/peer/v1/peer_service.pb.h"
#include "lib/base/task.h"
#include "lib/service/memory_budget.h"
#include "lib/store/shared_store.h"

namespace isotrope {

namespace wire = peer::v1;

// Carries questions to the nodes of each shard. Thread-safe.
class Peers {
 public:
  // Dropping one cancels it.
  class Call {
   public:
    virtual ~Call() = default;
    // The pieces of the answer, of which there is at least one.
    virtual absl::StatusOr<std::vector<wire::AskResponse>> Await(const Task& task) = 0;
  };

  virtual ~Peers() = default;

  // Goes to each of the shard's replicas in turn. `question` must outlive the call.
  virtual std::unique_ptr<Call> Ask(uint32_t shard, const wire::AskRequest& question) = 0;
  // Whether none of them can be reached.
  virtual bool IsDown(uint32_t shard) = 0;
  // A node that holds every record need not know of others.
  virtual bool empty() const = 0;
};

// One node's place in a cluster.
struct Cluster {
  SharedStore& store;
  Peers& peers;
  MemoryBudget& memory;
  const Share share;
  const std::string node;  // Unique to this process.
  // While it is false, reads go by the caches and do not try the store.
  std::atomic<bool> store_is_up = true;
};

// The snapshot that some work took cannot be used any more. The work has changed nothing, and can
// start again from a new one.
inline absl::Status Outdated(std::string_view why) { return absl::OutOfRangeError(why); }
inline bool IsOutdated(const absl::Status& status) { return absl::IsOutOfRange(status); }

// Logs a failure of a node's own work, unless a collection was dropped or the store is lost, which
// the HeadReader logs once.
void WarnOf(const absl::Status& status, std::string_view doing);

// Keeps other nodes from doing `what` while the result lives. An embedded store has no others.
// Unavailable: one of them has been at it for too long.
absl::StatusOr<SharedStore::Lock> TakeTurn(Store& store, std::string_view what);
// The same without waiting, for work that any one node may do. Null if another is at it.
absl::StatusOr<SharedStore::Lock> Volunteer(Store& store, std::string_view what);

}  // namespace isotrope
