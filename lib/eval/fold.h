#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/v1/evaluation.pb.h"
#include "lib/base/task.h"
#include "lib/eval/metrics.h"
#include "lib/eval/norms.h"
#include "lib/eval/testbed.h"

namespace isotrope::eval {

// Scores many contenders on the same queries, most of them without reading the whole library.
//
// Each query keeps a shortlist: its relevant rows, and every row that a contender scored so far
// ranked high. Leaving irrelevant rows out can only move relevant ones up, so a contender's figure
// on the shortlists is an upper bound on its true one. Similar transforms are fooled by the same
// rows, so the bound is tight after a few exact scores.
class Fold {
 public:
  Fold(Testbed testbed, const v1::Measure& measure);

  // The exact values. Tightens later bounds.
  absl::StatusOr<Values> Score(const Contender& contender, Task& task);

  // Values that are nowhere below the exact ones. Requires can_bound(), and an earlier Score().
  absl::StatusOr<Values> Bound(const Contender& contender, Task& task) const;

  // False where a bound would cost about as much as the exact values.
  bool can_bound() const { return !shortlists_.empty(); }

 private:
  // Adds each ranking's rows to its query's shortlist.
  void Enlist(std::span<const size_t> queries, const Rankings& rankings);

  Testbed testbed_;
  v1::Measure measure_;
  std::vector<std::vector<Row>> shortlists_;  // Each in order.
  std::vector<Row> listed_;                   // Their union.
};

}  // namespace isotrope::eval
