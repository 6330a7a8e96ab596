// Thresholds worked out from labelled queries.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/eval/ranking.h"
#include "lib/eval/threshold_curve.h"
#include "lib/service/matched_set.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// The hits of a goal's set under one loaded version, searched once for any number of baselines.
// The snapshot must outlive it.
class Calibrator {
 public:
  // It takes `k` hits of each query, or else the set's k.
  // FailedPrecondition: the set cannot measure what the goal asks for.
  static absl::StatusOr<Calibrator> For(const Snapshot& snapshot, const Version& version,
                                        const v1::ThresholdGoal& goal, Task& task, size_t k = 0);

  size_t k() const { return k_; }

  // Resolves `baseline` as a search would. FailedPrecondition: it has no z.
  absl::StatusOr<std::vector<eval::ThresholdCurve::Result>> ResultsUnder(
      v1::BaselineChoice& baseline, Task& task) const;
  absl::StatusOr<eval::ThresholdCurve> CurveUnder(v1::BaselineChoice& baseline, Task& task) const;

 private:
  Calibrator(const Snapshot& snapshot, const Version& version)
      : snapshot_(snapshot), version_(version) {}

  const Snapshot& snapshot_;
  const Version& version_;
  size_t k_ = 0;
  std::vector<eval::Query> queries_;
  eval::Rankings rankings_;
};

// The goal under a loaded version, without a point if no z reaches it. With `at`, what that z does
// instead.
absl::StatusOr<v1::VersionThreshold> WorkOutThreshold(const Snapshot& snapshot,
                                                      const Version& version,
                                                      const v1::ThresholdGoal& goal, Task& task,
                                                      std::optional<double> at = {});

// FailedPrecondition: states the goal, if `threshold` has no point.
absl::Status CheckReached(const v1::VersionThreshold& threshold, const v1::ThresholdGoal& goal);

// `all`, with `one` in its version's place.
v1::DefaultThreshold WithThreshold(v1::DefaultThreshold all, const v1::VersionThreshold& one);

}  // namespace isotrope
