#include "lib/kernel/acquisition.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/status/status_macros.h"
#include "lib/kernel/regression.h"
#include "lib/linalg/eigen.h"

namespace isotrope::kernel {
namespace {

// The mean of max(0, x) for a normal x.
double ExpectedImprovement(double mean, double variance) {
  const double spread = std::sqrt(2 * variance) + 1e-12;
  const double t = mean / spread;
  return (mean * std::erfc(-t) + spread * std::exp(-t * t) * std::numbers::inv_sqrtpi) / 2;
}

}  // namespace

absl::StatusOr<size_t> MostPromising(const Matrix& places, std::span<const Trial> trials) {
  const Points points = AsEigen(places).cast<double>();
  Observations seen{Points(trials.size(), points.cols()), Eigen::VectorXd(trials.size())};
  for (Eigen::Index i = 0; const Trial& trial : trials) {
    seen.points.row(i) = points.row(static_cast<Eigen::Index>(trial.row));
    seen.targets[i++] = trial.value;
  }
  seen.targets.array() -= seen.targets.mean();
  ABSL_ASSIGN_OR_RETURN(const Prior prior, MostLikelyPrior(seen));
  ABSL_ASSIGN_OR_RETURN(const Regression regression, Regression::Fit(seen, prior));
  const Prediction expected = regression.At(points);

  Eigen::VectorXd gains = (expected.mean.array() - seen.targets.maxCoeff())
                              .binaryExpr(expected.variance.array(), &ExpectedImprovement);
  for (const Trial& trial : trials) gains[static_cast<Eigen::Index>(trial.row)] = -1;
  return std::max_element(gains.begin(), gains.end()) - gains.begin();
}

}  // namespace isotrope::kernel
