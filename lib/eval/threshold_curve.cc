#include "lib/eval/threshold_curve.h"

#include <algorithm>
#include <cmath>

namespace isotrope::eval {
namespace {

constexpr double kCurvePoints = 20;

// Sums of fractions that should equal a goal may fall just short of it.
constexpr double kGoalTolerance = 1e-9;

bool Meets(const v1::ThresholdPoint& point, const v1::ThresholdGoal& goal) {
  // Silence would reach any goal for precision or rejection, so most queries must keep a hit unless
  // the goal says how many.
  const bool says_how_many = goal.has_answered() || goal.has_recall();
  return point.recall() > 0 && (says_how_many || point.answered() >= 0.5) &&
         std::min({point.precision() - goal.precision(), point.recall() - goal.recall(),
                   point.rejection() - goal.rejection(), point.answered() - goal.answered()}) >=
             -kGoalTolerance;
}

}  // namespace

ThresholdCurve::ThresholdCurve(std::span<const Result> results) {
  std::vector<Kept> each;
  for (const Result& result : results) {
    ++(result.answerable ? answerable_ : unanswerable_);
    for (const ScoredHit& hit : result.hits) {
      Kept& one = each.emplace_back(Kept{.z = hit.z, .hits = 1});
      if (hit.relevant) one.relevant = 1;
      if (hit.relevant) one.recall = 1 / static_cast<double>(result.answers);
      if (&hit == result.hits.data()) {
        (result.answerable ? one.answered : one.unanswerable_answered) = 1;
      }
    }
  }
  std::ranges::sort(each, std::greater(), &Kept::z);
  for (Kept total; const Kept& one : each) {
    total = {one.z,
             total.hits + one.hits,
             total.relevant + one.relevant,
             total.recall + one.recall,
             total.answered + one.answered,
             total.unanswerable_answered + one.unanswerable_answered};
    if (!steps_.empty() && steps_.back().z == one.z) steps_.pop_back();
    steps_.push_back(total);
  }
}

v1::ThresholdPoint ThresholdCurve::PointOf(const Kept& kept, double z) const {
  v1::ThresholdPoint point;
  point.set_z(z);
  if (kept.hits > 0) point.set_precision(kept.relevant / kept.hits);
  point.set_recall(kept.recall / answerable_);
  if (unanswerable_ > 0) point.set_rejection(1 - kept.unanswerable_answered / unanswerable_);
  point.set_answered(kept.answered / answerable_);
  point.set_empty(1 - (kept.answered + kept.unanswerable_answered) / (answerable_ + unanswerable_));
  return point;
}

v1::ThresholdPoint ThresholdCurve::At(double z) const {
  const auto below = std::ranges::upper_bound(steps_, z, std::greater(), &Kept::z);
  return PointOf(below == steps_.begin() ? Kept() : below[-1], z);
}

std::vector<v1::ThresholdPoint> ThresholdCurve::Points() const {
  std::vector<v1::ThresholdPoint> points;
  if (steps_.empty()) return points;
  const double lowest = steps_.back().z;
  const double highest = steps_.front().z;
  const double step =
      std::exp2(std::round(std::log2(std::max(highest - lowest, 0.1) / kCurvePoints)));
  for (auto i = std::llround(std::floor(lowest / step));
       points.empty() || points.back().z() <= highest; ++i) {
    points.push_back(At(static_cast<double>(i) * step));
  }
  return points;
}

std::optional<v1::ThresholdPoint> ThresholdCurve::Reaching(const v1::ThresholdGoal& goal) const {
  const bool lowest = goal.has_precision() || goal.has_rejection();
  std::optional<v1::ThresholdPoint> chosen;
  for (size_t i = 0; i < steps_.size() && (lowest || !chosen); ++i) {
    // Halfway to the next hit, so that rounding cannot move either across it.
    const double next = i + 1 < steps_.size() ? steps_[i + 1].z : steps_[i].z - 0.01;
    const v1::ThresholdPoint point = PointOf(steps_[i], (steps_[i].z + next) / 2);
    if (Meets(point, goal)) chosen = point;
  }
  return chosen;
}

}  // namespace isotrope::eval
