#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "isotrope/v1/evaluation.pb.h"

namespace isotrope::eval {

// What each threshold does to some labelled queries' hits.
class ThresholdCurve {
 public:
  struct ScoredHit {
    double z;
    bool relevant;
  };
  struct Result {
    std::vector<ScoredHit> hits;  // Best first.
    bool answerable = true;
    size_t answers = 0;  // How many documents are relevant.
  };

  // At least one of the queries is answerable.
  explicit ThresholdCurve(std::span<const Result> results);

  v1::ThresholdPoint At(double z) const;

  // About twenty points at round values, from the lowest hit to the highest.
  std::vector<v1::ThresholdPoint> Points() const;

  // See ThresholdGoal. A threshold that keeps no relevant hit reaches no goal.
  std::optional<v1::ThresholdPoint> Reaching(const v1::ThresholdGoal& goal) const;

 private:
  // Totals over the hits whose z is at least this.
  struct Kept {
    double z = 0;
    double hits = 0;
    double relevant = 0;
    double recall = 0;
    double answered = 0;
    double unanswerable_answered = 0;
  };

  v1::ThresholdPoint PointOf(const Kept& kept, double z) const;

  std::vector<Kept> steps_;  // One for each distinct z, falling.
  double answerable_ = 0;
  double unanswerable_ = 0;
};

inline bool HasFigures(const v1::ThresholdGoal& goal) {
  return goal.has_precision() || goal.has_recall() || goal.has_rejection() || goal.has_answered();
}

}  // namespace isotrope::eval
