#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/shard/rows.h"
#include "lib/shard/version_index.h"

namespace isotrope {

// Made-up queries with their exact top ten, for measuring an index's recall.
class Trial {
 public:
  static constexpr double kCostOfEstimate = 0.5;

  struct Outcome {
    double recall = 1;
    double standard_error = 0;
    double scanned = 0;  // These three are means over the queries.
    double rescored = 0;
    double walked = 0;

    // In the time of reading a row in order. At random that takes twice as long.
    double cost() const { return 2 * rescored + scanned / 30 + walked * kCostOfEstimate; }
  };

  // Stored records, each left out of its own answer: the easy kind of query.
  static absl::StatusOr<Trial> OfRecords(const VersionIndex& index, const Rows& rows, Task& task);
  // Blends of many unrelated records. They lie among the records but near none, as off-topic
  // queries do, so their neighbours barely stand out: the hard kind.
  static absl::StatusOr<Trial> OfBlends(const VersionIndex& index, const Rows& rows, Task& task);
  // Half a record and half such a blend, with the record left out. They are on some subject, but
  // loosely, as real questions are: the kind that a walk through a graph can end too soon on.
  static absl::StatusOr<Trial> OfParaphrases(const VersionIndex& index, const Rows& rows,
                                             Task& task);

  // Whether each query is on some record's subject, as most real ones are.
  bool is_on_topic() const { return !excluded_.empty() && excluded_.front() != kNoRow; }

  // `index` is any index of the same transform over the same rows.
  absl::StatusOr<Outcome> Run(const VersionIndex& index, Task& task) const;

 private:
  explicit Trial(const Rows& rows) : rows_(&rows) {}

  // `subjects` has a record or kNoRow for each query, and `share` is its part of the variance.
  static absl::StatusOr<Trial> OfSums(const VersionIndex& index, const Rows& rows,
                                      std::span<const Row> subjects, float share, Task& task);
  absl::Status Prepare(const VersionIndex& index, std::span<const VectorRef> vectors,
                       std::span<const Row> excluded, Task& task);

  const Rows* rows_;
  MappedQueries queries_;
  std::vector<Row> excluded_;
  std::vector<std::vector<Match>> truth_;
};

}  // namespace isotrope
