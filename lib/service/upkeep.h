#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <set>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/pool.h"
#include "lib/service/collection.h"
#include "lib/service/drift_watch.h"
#include "lib/service/memory_budget.h"

namespace isotrope {

// The work that writes leave behind: summing their moments before a search has to, planning again
// when a collection has changed, freeing dead rows, and saving indexes for a restart. It runs at
// background priority. Thread-safe.
class Upkeep {
 public:
  Upkeep(Pool& pool, MemoryBudget& memory, VectorRoom& room)
      : pool_(pool), memory_(memory), room_(room) {}
  ~Upkeep() { Stop(); }  // The watch's refits call Request().

  // Looks at the collection soon. Cheap enough to call after every write.
  void Request(const std::shared_ptr<Collection>& collection);

  // Returns once nothing is left to do: for a caller that wants a settled collection.
  void Drain();
  // Abandons what is under way, and does nothing more.
  void Stop() {
    stopping_ = true;
    drift_.Stop();
  }

  DriftWatch& drift() { return drift_; }

 private:
  absl::Status Tend(Collection& collection);
  absl::Status CompactIfItFits(Collection& collection, Task& task);

  Pool& pool_;
  MemoryBudget& memory_;
  VectorRoom& room_;
  std::atomic<bool> stopping_ = false;
  absl::Mutex mu_;
  std::set<CollectionId> waiting_ ABSL_GUARDED_BY(mu_);
  size_t unfinished_ ABSL_GUARDED_BY(mu_) = 0;
  DriftWatch drift_{pool_};
  Pool thread_{1, Priority::kBackground};  // Last, so that it is joined first.
};

}  // namespace isotrope
