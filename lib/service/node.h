#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/time.h"
#include "lib/base/pool.h"
#include "lib/service/cluster.h"
#include "lib/service/head_reader.h"
#include "lib/service/shard_answer.h"

namespace isotrope {

class Engine;

// Keeps an engine in step with the other nodes on its store, and answers them. Thread-safe.
class Node {
 public:
  // The log is trimmed to `log_age`.
  Node(Engine& engine, Cluster& cluster, absl::Duration log_age);
  ~Node();

  // Applies all that was committed before this call to the names, and to the collections that
  // these stand for, or to every one if there are none. Does nothing while the store is down.
  absl::Status Refresh(std::span<const std::string> names);

  absl::StatusOr<ShardAnswer> Answer(const wire::AskRequest& question, Task& task);

 private:
  void Listen();
  void Hear(const SharedStore::Notice& notice);
  void FollowLogs();
  absl::Status FollowOnce();
  void DoChores();
  void Announce(Collection& collection);
  void FailOrphanedJobs();

  Engine& engine_;
  Cluster& cluster_;
  const absl::Duration log_age_;
  HeadReader heads_{cluster_};
  absl::Notification stopping_;
  absl::Mutex mu_;
  bool noticed_ ABSL_GUARDED_BY(mu_) = true;
  // Since when each unfinished job has had no node. Only DoChores() uses it.
  std::map<std::pair<CollectionId, uint64_t>, absl::Time> orphans_;
  Pool threads_{4};  // Last, so that they are joined first.
};

}  // namespace isotrope
