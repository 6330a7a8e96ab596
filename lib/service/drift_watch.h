#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/time.h"
#include "isotrope/v1/drift_service.pb.h"
#include "lib/base/pool.h"
#include "lib/service/collection.h"

namespace isotrope {

// Keeps the drift of each collection's `live` fresh as records arrive, in at most a fiftieth of the
// time, and carries out the policies that refit. It runs at background priority. Thread-safe.
class DriftWatch {
 public:
  explicit DriftWatch(Pool& pool);
  ~DriftWatch() { Stop(); }

  // Watches it until it is dropped. Cheap enough to call after every write.
  void Follow(const std::shared_ptr<Collection>& collection);

  // Absent unless it was measured for this snapshot's `live`, origin and policy.
  std::optional<v1::Drift> Latest(const Snapshot& snapshot) const;

  // Takes a result that a request has had measured, if it is what the watch itself would measure.
  void Remember(const Snapshot& snapshot, const v1::Drift& drift);

  // Abandons what is under way, and returns once it will do nothing more.
  void Stop();

 private:
  struct Reading {
    std::string question;  // See QuestionOf().
    Revision revision = 0;
    size_t count = 0;
    std::optional<v1::Drift> drift;  // Absent where there was too little to judge.
  };
  struct Watched {
    std::weak_ptr<Collection> collection;
    Reading reading;
    absl::Time due = absl::InfinitePast();
  };

  void LookEverySecond();
  void Refresh(const Snapshot& snapshot, const Watched& watched, Task& task);
  void Keep(const Snapshot& snapshot, std::optional<v1::Drift> drift, absl::Time due);

  Pool& pool_;
  std::atomic<bool> stopping_ = false;
  absl::Notification stopped_;
  mutable absl::Mutex mu_;
  std::map<CollectionId, Watched> watched_ ABSL_GUARDED_BY(mu_);
  Pool thread_{1, Priority::kBackground};  // Last, so that it is joined first.
};

}  // namespace isotrope
