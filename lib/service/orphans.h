#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "lib/service/cluster.h"

namespace isotrope {

class Engine;

// The lock that a node holds for as long as it reaches the store.
std::string PresenceOf(std::string_view node);

// Fails the jobs whose node has gone. For one thread.
class Orphans {
 public:
  // Call it every second or so.
  absl::Status FailOverdue(Engine& engine, Cluster& cluster);

 private:
  // Since when each unfinished job has had no node.
  std::map<std::pair<CollectionId, uint64_t>, absl::Time> since_;
};

}  // namespace isotrope
