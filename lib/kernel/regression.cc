#include "lib/kernel/regression.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/base/errors.h"

namespace isotrope::kernel {
namespace {

constexpr Eigen::Index kRegressionFeatures = 1024;
constexpr Eigen::Index kPointsAtOnce = 1024;

double LogDeterminant(const Eigen::LLT<Eigen::MatrixXd>& factor) {
  return 2 * factor.matrixLLT().diagonal().array().log().sum();
}

double NormalLogDensity(double squared_distance, double log_determinant, Eigen::Index size) {
  const double constant = static_cast<double>(size) * std::log(2 * std::numbers::pi);
  return -(squared_distance + log_determinant + constant) / 2;
}

}  // namespace

absl::StatusOr<Regression> Regression::Fit(const Observations& seen, const Prior& prior) {
  const Eigen::Index size = seen.points.rows();
  if (size == 0 || seen.targets.size() != size || seen.weights.size() != size) {
    return Invalid("a regression needs points, and a target and a weight for each");
  }
  if (!seen.points.allFinite() || !seen.targets.allFinite() || !(seen.weights.array() > 0).all()) {
    return Invalid("points and targets must be finite, and weights above zero");
  }
  if (!(prior.amplitude >= 0 && prior.noise >= 0 && prior.trend >= 0)) {
    return Invalid("amplitude, noise and trend must be at least zero");
  }
  Regression regression(prior);
  ABSL_RETURN_IF_ERROR(size <= kMostExactPoints ? regression.FitExactly(seen)
                                                : regression.FitOnFeatures(seen));
  return regression;
}

absl::Status Regression::FitExactly(const Observations& seen) {
  points_ = seen.points;
  Eigen::MatrixXd covariance = Covariance(points_, points_);
  covariance.diagonal() += prior_.noise * seen.weights.cwiseInverse();
  if (factor_.compute(covariance).info() != Eigen::Success) {
    ABSL_RETURN_IF_ERROR(CheckPositiveSemidefinite(covariance));
    return Unmet("the kernel matrix is singular; raise the noise from ", prior_.noise);
  }
  coefficients_ = factor_.solve(seen.targets);
  log_likelihood_ =
      NormalLogDensity(seen.targets.dot(coefficients_), LogDeterminant(factor_), points_.rows());
  return absl::OkStatus();
}

// With features F and precisions P, the coefficients have the precision I + F^T P F. The likelihood
// follows from it by the Woodbury identity.
absl::Status Regression::FitOnFeatures(const Observations& seen) {
  if (prior_.noise == 0) {
    return Unmet("past ", kMostExactPoints, " points, the noise must be above zero");
  }
  const Eigen::Index size = seen.points.rows();
  features_ = prior_.kernel.Features(seen.points.cols(), kRegressionFeatures, /*seed=*/0);
  const Eigen::VectorXd scales = (seen.weights / prior_.noise).cwiseSqrt();
  const Eigen::VectorXd targets = seen.targets.cwiseProduct(scales);
  const Eigen::Index count = FeaturesOf(seen.points.topRows(1)).cols();
  Eigen::MatrixXd precision = Eigen::MatrixXd::Identity(count, count);
  Eigen::VectorXd projected = Eigen::VectorXd::Zero(count);
  for (Eigen::Index first = 0; first < size; first += kPointsAtOnce) {
    const Eigen::Index rows = std::min(kPointsAtOnce, size - first);
    const Eigen::MatrixXd some =
        scales.segment(first, rows).asDiagonal() * FeaturesOf(seen.points.middleRows(first, rows));
    precision.selfadjointView<Eigen::Lower>().rankUpdate(some.transpose());
    projected += some.transpose() * targets.segment(first, rows);
  }
  if (factor_.compute(precision).info() != Eigen::Success) {
    return Unmet("the features are singular; raise the noise from ", prior_.noise);
  }
  coefficients_ = factor_.solve(projected);
  log_likelihood_ =
      NormalLogDensity(targets.squaredNorm() - projected.dot(coefficients_),
                       LogDeterminant(factor_) - 2 * scales.array().log().sum(), size);
  return absl::OkStatus();
}

Prediction Regression::At(const Points& points) const {
  Prediction prediction{Eigen::VectorXd(points.rows()), Eigen::VectorXd(points.rows())};
  for (Eigen::Index first = 0; first < points.rows(); first += kPointsAtOnce) {
    const Points some = points.middleRows(first, std::min(kPointsAtOnce, points.rows() - first));
    const Eigen::MatrixXd basis = features_ ? FeaturesOf(some) : Covariance(some, points_);
    Eigen::VectorXd variance = factor_.matrixL().solve(basis.transpose()).colwise().squaredNorm();
    if (!features_) {  // Then that is what the points explain of the prior's.
      variance = prior_.amplitude * prior_.kernel.Diagonal(some).array() +
                 prior_.trend * (1 + some.rowwise().squaredNorm().array()) - variance.array();
    }
    prediction.mean.segment(first, some.rows()) = basis * coefficients_;
    prediction.variance.segment(first, some.rows()) = variance.cwiseMax(0);
  }
  return prediction;
}

Eigen::MatrixXd Regression::Covariance(const Points& a, const Points& b) const {
  return prior_.amplitude * prior_.kernel.Between(a, b).array() +
         prior_.trend * (1 + (a * b.transpose()).array());
}

Eigen::MatrixXd Regression::FeaturesOf(const Points& points) const {
  Eigen::MatrixXd curved = std::sqrt(prior_.amplitude) * features_(points);
  if (prior_.trend == 0) return curved;
  Eigen::MatrixXd all(points.rows(), curved.cols() + points.cols() + 1);
  all << curved, points, Eigen::VectorXd::Ones(points.rows());
  all.rightCols(points.cols() + 1) *= std::sqrt(prior_.trend);
  return all;
}

}  // namespace isotrope::kernel
