#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "lib/eval/testbed.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// An evaluation set matched with a snapshot's records. Both must outlive it.
struct MatchedSet {
  // FailedPrecondition: nothing can be scored, or more than 5% of the ids are unknown.
  static absl::StatusOr<MatchedSet> Of(const Snapshot& snapshot, const stored::EvaluationSet& set,
                                       Task& task);

  // The set's measure, overridden by what `asked` gives, with the defaults filled in.
  // FailedPrecondition: the set cannot give that metric.
  absl::StatusOr<v1::Measure> Resolve(const v1::Measure& asked = {}) const;

  // The held-out half if a version has seen the other, and otherwise everything.
  // FailedPrecondition: that half has nothing for `metric`.
  absl::StatusOr<eval::Testbed> FairPart(bool saw_labels, v1::Metric metric) const;

  eval::Testbed testbed;
  v1::SetSummary summary;
  v1::Measure measure;                   // As stored.
  std::shared_ptr<const void> gathered;  // Other nodes' records.
};

// How many queries or pairs a metric is measured on.
inline size_t CountFor(v1::Metric metric, const eval::Testbed& testbed) {
  return metric == v1::METRIC_SPEARMAN ? testbed.pairs.size() : testbed.queries.size();
}

}  // namespace isotrope
