#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "lib/base/pool.h"
#include "lib/service/collection.h"
#include "lib/service/head_reader.h"

namespace isotrope {

class Engine;

// Keeps an engine's names and collections up with a shared store. Logs are read on threads of its
// own, so one that is slow holds up no other, and nobody for longer than they choose. Thread-safe.
class LogFollower {
 public:
  LogFollower(Engine& engine, Cluster& cluster) : engine_(engine), heads_(cluster) {}

  // Starts to apply all that has been committed.
  absl::Status Poll();

  // Applies all that was committed before this call to the names, and to the collections that
  // these stand for, or to every one if there are none. Does nothing while the store is down.
  absl::Status Refresh(std::span<const std::string> names, const Task& task);

  // Follows one log to `head`. Aborted: that has been under way for longer than `patience`.
  absl::Status Reach(const std::shared_ptr<Collection>& collection, LogPosition head,
                     absl::Duration patience, const Task& task);

 private:
  struct Pass {
    LogPosition head;
    absl::Time behind_since;
    bool done = false;
    absl::Status status;
  };
  struct Backlog {
    std::shared_ptr<Pass> running;
    std::shared_ptr<Pass> next;
  };

  absl::Status RefreshOnce(std::span<const std::string> names, const Task& task);
  std::shared_ptr<const Pass> Start(const std::shared_ptr<Collection>& collection,
                                    LogPosition head);
  void Work(Collection& collection);

  Engine& engine_;
  HeadReader heads_;
  absl::Mutex mu_;
  std::map<const Collection*, Backlog> backlogs_ ABSL_GUARDED_BY(mu_);
  Pool threads_{8};  // Last, so that they are joined first.
};

}  // namespace isotrope
