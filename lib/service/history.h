#pragma once

#include <map>
#include <memory>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// A node's own shard of a collection at its latest revisions. Nodes follow the log at their own
// pace, so this is what lets all shards answer one request as of the same revision. Thread-safe.
class History {
 public:
  // It keeps no more than these, besides those that are held.
  static constexpr Revision kRevisions = 256;

  struct Moment {
    Snapshot::View share;  // Without the other shards.
    size_t total = 0;      // The records of all shards.
    std::shared_ptr<void> pin;
  };

  // Replaces those of the same or a later revision. Returns it with its pin.
  Moment Add(Snapshot::View share, size_t total);
  // Without a share if that revision is not here.
  Moment At(Revision revision) const;
  bool Has(LogPosition position) const;

  // Keeps a revision for some seconds more, because another node is reading it.
  void Hold(Revision revision);
  // The earlier revisions that this node is reading, and must now ask the others to hold.
  std::vector<Revision> DueToHold();
  // Lets go of those that no request can still be starting from.
  void ForgetOld();

 private:
  struct Entry {
    Moment moment;
    absl::Time superseded = absl::InfiniteFuture();
    absl::Time held_until = absl::InfinitePast();
    absl::Time announced = absl::InfinitePast();

    bool is_read() const { return moment.pin.use_count() > 1; }
    bool is_free(absl::Time now) const { return !is_read() && held_until < now; }
  };

  mutable absl::Mutex mu_;
  std::map<Revision, Entry> entries_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
