#pragma once

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/task.h"
#include "lib/linalg/moments.h"
#include "lib/shard/rows.h"
#include "lib/transform/transform.h"

namespace isotrope {

// The moments of one shard's rows under one transform. Writes do not update them, which would cost
// d^2 a row; a reader adds and subtracts whatever differs from the last revision read. Thread-safe.
class MomentsTracker {
 public:
  // The moments of the live rows. Every call gives the same transform, and rows of one history.
  absl::StatusOr<std::shared_ptr<const Moments>> At(const Transform& transform, const Rows& rows,
                                                    Task& task);

  // How many rows At() would have to add or subtract.
  size_t Lag(const Rows& rows) const;

  // Takes `moments` as those of `rows`, as after a compaction has renumbered them.
  void Publish(RowSet rows, std::shared_ptr<const Moments> moments);

 private:
  struct Tally {
    RowSet rows;
    std::shared_ptr<const Moments> moments;  // Null while there are no rows.
  };

  std::shared_ptr<const Tally> Latest() const;

  mutable absl::Mutex mu_;  // Never held while computing: a pool thread must not wait for another.
  std::shared_ptr<const Tally> latest_ ABSL_GUARDED_BY(mu_) = std::make_shared<Tally>();
};

}  // namespace isotrope
