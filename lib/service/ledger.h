#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "isotrope/store/v1/experiment.pb.h"
#include "lib/base/pool.h"
#include "lib/service/assignment.h"
#include "lib/service/query_log.h"
#include "lib/stats/sequential.h"
#include "lib/store/store.h"

namespace isotrope {

// What one search did on one arm. The counts are as in store::v1::ArmTraffic.
struct Observation {
  size_t queries = 0;
  size_t empty = 0;
  absl::Duration latency;
  size_t served_hits = 0;
  size_t shared_hits = 0;
  size_t dropped = 0;
  size_t failed = 0;
};

// All that is known of one arm.
struct ArmResults {
  absl::Duration Latency(double quantile) const;

  store::v1::ArmTraffic traffic;
  CohortMean empty;
  CohortMean clicks;
  CohortMean rating;
};

// Keeps the results of experiments. Feedback is synced before it is acknowledged. A search cannot
// wait for the disk, so its counts are gathered in memory, and a crash loses the last second's.
// Thread-safe.
class Ledger {
 public:
  explicit Ledger(Store& store);
  // Saves what is left.
  ~Ledger();

  // Never blocks.
  void Observe(CollectionId collection, const Assignment& assignment, const Observation& seen);

  absl::Status RecordFeedback(CollectionId collection, const Assignment& assignment,
                              std::string_view reply_id, bool clicked,
                              std::optional<double> rating);
  absl::StatusOr<std::vector<ArmResults>> Read(CollectionId collection,
                                               const store::v1::Experiment& experiment);
  absl::Status Forget(CollectionId collection, uint64_t experiment_id);

  // The other thing that searches leave behind. The ledger's thread saves it too.
  QueryLog& queries() { return queries_; }

 private:
  using Key = std::pair<CollectionId, uint64_t>;

  // What this process has counted of one experiment. It has a note to itself, which each save
  // replaces, so a save can be repeated when nobody knows whether it was committed.
  struct Tally {
    uint64_t note = UnpredictableNumber();
    store::v1::Traffic traffic;
    bool saved = false;
    absl::Time saved_at;
  };

  // Stores the tally if it has changed, in one commit with `notes`.
  absl::Status Save(const Key& key, std::vector<EntryChange> notes = {});
  void SaveEverySecond();

  Store& store_;
  QueryLog queries_{store_};
  absl::Mutex save_mu_;  // Taken before mu_.
  absl::Mutex mu_;
  std::map<Key, Tally> tallies_ ABSL_GUARDED_BY(mu_);
  bool closing_ ABSL_GUARDED_BY(mu_) = false;
  Pool thread_{1};  // Last, so that it is joined first.
};

}  // namespace isotrope
