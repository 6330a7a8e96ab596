#pragma once

#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/shard/trial.h"
#include "lib/shard/version_index.h"

namespace isotrope {

struct TunedIndex {
  VersionIndex index;
  double recall;           // On the harder kind of query.
  Trial::Outcome typical;  // On stored records.
};

// Finds the least effort at which an index meets a recall target on both kinds of trial query.
class Tuner {
 public:
  // Runs the exact searches. The tuner then serves any index of that transform over those rows.
  static absl::StatusOr<Tuner> For(const VersionIndex& index, const Rows& rows, Task& task);

  // Whether a partitioned scan can meet the target while reading at most this share of the rows.
  absl::StatusOr<bool> PartitionsPay(const VersionIndex& index, double recall, double most_scanned,
                                     Task& task) const;

  // Gives the most effort if none is enough.
  absl::StatusOr<TunedIndex> Tune(const VersionIndex& index, double recall, Task& task) const;
  // The same for a graph whose scan is tuned already.
  absl::StatusOr<TunedIndex> TuneWalk(const VersionIndex& index, double recall, Task& task) const;

 private:
  using Ladder = absl::FunctionRef<Effort(int)>;

  Tuner(Trial records, Trial blends) : records_(std::move(records)), blends_(std::move(blends)) {}

  absl::StatusOr<Effort> Least(const VersionIndex& index, Ladder ladder, double recall,
                               Task& task) const;

  absl::StatusOr<TunedIndex> Measure(const VersionIndex& index, Effort effort, Task& task) const;

  Trial records_;
  Trial blends_;
};

}  // namespace isotrope
