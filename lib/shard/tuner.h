#pragma once

#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/shard/trial.h"
#include "lib/shard/version_index.h"

namespace isotrope {

struct TunedIndex {
  VersionIndex index;
  double recall;              // On the hardest kind of query.
  double rescored;            // For a query that is on topic, as is the next.
  double cost;                // See Trial::Outcome.
  double cost_without_graph;  // Only from TuneWalk().
};

// Finds the least effort at which an index meets a recall target on each kind of trial query.
class Tuner {
 public:
  // Runs the exact searches. The tuner then serves any index of that transform over those rows.
  static absl::StatusOr<Tuner> For(const VersionIndex& index, const Rows& rows, Task& task);

  // Whether a partitioned scan can meet the target while reading at most this share of the rows.
  absl::StatusOr<bool> PartitionsPay(const VersionIndex& index, double recall, double most_scanned,
                                     Task& task) const;

  // Both give the most effort if none is enough.
  absl::StatusOr<TunedIndex> Tune(const VersionIndex& index, double recall, Task& task) const;
  // For a graph whose scan is tuned already.
  absl::StatusOr<TunedIndex> TuneWalk(const VersionIndex& index, double recall, Task& task) const;

 private:
  Tuner(const Rows& rows, std::vector<Trial> trials) : rows_(&rows), trials_(std::move(trials)) {}

  const Rows* rows_;
  std::vector<Trial> trials_;  // Of records, and of blends.
};

}  // namespace isotrope
