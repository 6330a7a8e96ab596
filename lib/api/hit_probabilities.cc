#include "lib/api/hit_probabilities.h"

#include <cmath>
#include <string>

#include "lib/api/checks.h"
#include "lib/base/errors.h"
#include "lib/eval/probability_curve.h"

namespace isotrope::api {

absl::StatusOr<HitProbabilities> HitProbabilities::For(
    const v1::SearchRequest& request, const Snapshot& snapshot, const Version& version,
    const Queries& queries, const Baselines& chosen, std::span<const Baseline> measured,
    Task& task) {
  ABSL_RETURN_IF_ERROR(CheckBetween("min_probability", request.min_probability(), 0, 1));
  HitProbabilities applied;
  const v1::ProbabilityCurve* curve = snapshot.catalogue->ProbabilityOf(version.number());
  if (curve == nullptr) {
    if (!request.has_min_probability()) return applied;
    return Unmet("min_probability needs a calibration, and version ", version.number(),
                 " has none; make one with fit-probability (FitProbability)");
  }
  const std::string& set = curve->baseline().reference_set();
  if (!set.empty() && !snapshot.catalogue->reference_sets.contains(set)) {
    if (!request.has_min_probability()) return applied;
    return Unmet("the probability curve rests on reference set ", Quoted(set), ", which is gone");
  }

  applied.curve_ = curve;
  applied.same_baseline_ =
      chosen.choice().kind() == curve->baseline().kind() && chosen.choice().reference_set() == set;
  if (applied.same_baseline_) {
    applied.baselines_.assign(measured.begin(), measured.end());
  } else {
    ABSL_ASSIGN_OR_RETURN(
        const Baselines own,
        Baselines::Choose(snapshot, version, curve->baseline(), Baselines::Default::kCorpus, task));
    ABSL_ASSIGN_OR_RETURN(applied.baselines_, queries.Measure(own, task));
  }
  if (!request.has_min_probability()) return applied;
  for (const Baseline& baseline : applied.baselines_) {
    ABSL_RETURN_IF_ERROR(Baselines::RequireZ(baseline));
  }
  applied.min_z_ = eval::ZReaching(*curve, request.min_probability());
  return applied;
}

std::optional<double> HitProbabilities::Of(size_t q, float cosine) const {
  if (curve_ == nullptr || !baselines_[q].has_z()) return std::nullopt;
  return eval::ProbabilityAt(*curve_, baselines_[q].ZOf(cosine));
}

void HitProbabilities::Describe(size_t q, v1::SearchResult& result) const {
  if (!Passes(q, 1)) result.set_out_of_reach(true);
  if (same_baseline_ && std::isfinite(min_z_) && (!result.has_min_z() || result.min_z() < min_z_)) {
    result.set_min_z(min_z_);
  }
}

}  // namespace isotrope::api
