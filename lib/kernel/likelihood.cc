// Chooses a prior by marginal likelihood, with a compass search over the logarithms of its width,
// amplitude and noise.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "absl/status/status_macros.h"
#include "lib/kernel/regression.h"

namespace isotrope::kernel {
namespace {

constexpr Eigen::Index kPointsForLikelihood = 512;
constexpr double kFinestStep = 0.01;

Observations Thinned(const Observations& seen) {
  const Eigen::Index size = seen.targets.size();
  if (size <= kPointsForLikelihood) return seen;
  std::vector<Eigen::Index> rows;
  for (Eigen::Index i = 0; i < kPointsForLikelihood; ++i) {
    rows.push_back(i * size / kPointsForLikelihood);
  }
  return {seen.points(rows, Eigen::placeholders::all), seen.targets(rows), seen.weights(rows)};
}

}  // namespace

absl::StatusOr<Prior> MostLikelyPrior(const Observations& seen, const PriorBounds& bounds) {
  const Observations some = Thinned(seen);
  const double width = bounds.width.value_or(MedianDistance(some.points));
  ABSL_ASSIGN_OR_RETURN(const Kernel first, Kernel::Gaussian(width));
  Prior best{first, 1, 1, bounds.trend};
  ABSL_RETURN_IF_ERROR(Regression::Fit(some, best).status());

  const double reach = bounds.width ? 1 : 8;
  const double scale =
      some.targets.squaredNorm() / static_cast<double>(some.targets.size()) + 1e-12;
  const double most_noise = std::max(bounds.least_noise, 10 * scale * some.weights.mean());
  const Eigen::Array3d low = Eigen::Array3d(width / reach, 1e-4 * scale, bounds.least_noise).log();
  const Eigen::Array3d high = Eigen::Array3d(width * reach, 1e2 * scale, most_noise).log();

  Eigen::Array3d place;
  double highest = -std::numeric_limits<double>::infinity();
  const auto improves = [&](Eigen::Array3d trial) {
    trial = trial.max(low).min(high);
    const absl::StatusOr<Kernel> kernel = Kernel::Gaussian(std::exp(trial[0]));
    if (!kernel.ok()) return false;
    const Prior prior{*kernel, std::exp(trial[1]), std::exp(trial[2]), bounds.trend};
    const absl::StatusOr<Regression> fit = Regression::Fit(some, prior);
    if (!fit.ok() || fit->log_likelihood() <= highest + 1e-6) return false;
    highest = fit->log_likelihood();
    place = trial;
    best = prior;
    return true;
  };
  // The same data are often both a wiggly function and a smooth one in noise, so start from each.
  for (const double narrowing : {0.5, 1.0, 2.0, 4.0}) {
    for (const double share : {1e-3, 0.03, 1.0}) {
      improves(Eigen::Array3d(width / narrowing, scale, share * most_noise / 10).log());
    }
  }
  for (double step = 1; step >= kFinestStep && std::isfinite(highest);) {
    bool moved = false;
    for (int axis = 0; axis < 3; ++axis) {
      const Eigen::Array3d move = step * Eigen::Vector3d::Unit(axis);
      moved |= improves(place + move) || improves(place - move);
    }
    if (!moved) step /= 2;
  }
  return best;
}

}  // namespace isotrope::kernel
