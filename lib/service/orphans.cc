#include "lib/service/orphans.h"

#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"

namespace isotrope {
namespace {

// A node's lock goes with its connection, so it gets this long to connect again.
constexpr absl::Duration kGraceForJobs = absl::Seconds(3);

}  // namespace

std::string PresenceOf(std::string_view node) { return absl::StrCat("node/", node); }

absl::Status Orphans::FailOverdue(Engine& engine, Cluster& cluster) {
  const absl::Time now = absl::Now();
  const auto earlier = std::exchange(since_, {});
  absl::Status status;
  if (!cluster.store_is_up) return status;
  for (const auto& collection : engine.List()) {
    const SnapshotPtr snapshot = collection->Current();
    for (const auto& [id, job] : snapshot->catalogue->jobs) {
      if (job.has_end_time() || engine.jobs().IsHere(*collection, id)) continue;
      if (job.node() != cluster.node) {
        const auto vacant = Volunteer(cluster.store, PresenceOf(job.node()));
        if (!vacant.ok() || *vacant == nullptr) continue;
      }
      const std::pair key(collection->info().id, id);
      const absl::Time since = since_[key] = earlier.contains(key) ? earlier.at(key) : now;
      if (now - since < kGraceForJobs) continue;
      const std::string cause =
          absl::StrCat("node ", Quoted(job.node()),
                       " stopped or lost the store before the job ended; start it again");
      status.Update(Jobs::End(*collection, id, absl::AbortedError(cause)));
    }
  }
  return status;
}

}  // namespace isotrope
