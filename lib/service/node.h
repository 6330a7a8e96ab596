#pragma once

#include <atomic>
#include <map>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/time.h"
#include "lib/base/pool.h"
#include "lib/service/cluster.h"
#include "lib/service/log_follower.h"
#include "lib/service/shard_answer.h"

namespace isotrope {

class Engine;

// An engine's dealings with the other nodes on its store. Thread-safe.
class Node {
 public:
  // Returns once it has tried to recover damaged records from other replicas. The log is trimmed to
  // `log_age`.
  Node(Engine& engine, Cluster& cluster, absl::Duration log_age);
  ~Node();

  bool store_is_up() const { return cluster_.store_is_up; }
  // Unavailable: it has lost a store that other nodes still reach, so its caches are going stale.
  absl::Status CheckNotCutOff() const;

  // As LogFollower::Refresh(), unless it is cut off.
  absl::Status Refresh(std::span<const std::string> names, const Task& task);

  absl::StatusOr<ShardAnswer> Answer(const wire::AskRequest& question, Task& task);

 private:
  void Listen();
  void Hear(const SharedStore::Notice& notice);
  void PollWhenNoticed();
  void Announce(Collection& collection);
  void DoChores();
  void RecoverDamaged(Task& task);
  bool AnotherReachesTheStore() const;

  Engine& engine_;
  Cluster& cluster_;
  const absl::Duration log_age_;
  LogFollower follower_{engine_, cluster_};
  std::map<CollectionId, absl::Time> next_recovery_;  // For one thread at a time.
  std::atomic<bool> cut_off_ = false;
  absl::Notification stopping_;
  absl::Mutex mu_;
  bool noticed_ ABSL_GUARDED_BY(mu_) = true;
  Pool threads_{5};  // Last, so that they are joined first.
};

}  // namespace isotrope
