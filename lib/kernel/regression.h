// Kernel ridge regression, which is the mean of a Gaussian process, with that process's variance.
// It brings Eigen with it, so include it from .cc files only.
#pragma once

#include <optional>

#include "Eigen/Cholesky"
#include "absl/status/statusor.h"
#include "lib/kernel/kernel.h"

namespace isotrope::kernel {

struct Observations {
  Points points;
  Eigen::VectorXd targets;
  // How many observations each stands for; above zero.
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(targets.size());
};

// A target is f(x) plus noise, and f has the covariance
//
//   amplitude * kernel(a, b) + trend * (1 + a . b)
struct Prior {
  Kernel kernel;
  double amplitude = 1;
  // The variance of a target of weight 1, which is also the ridge. Zero interpolates.
  double noise = 0;
  // Above zero, f follows a straight line where there are no points, instead of returning to zero.
  double trend = 0;
};

struct Prediction {
  Eigen::VectorXd mean;
  Eigen::VectorXd variance;  // Of f, without the noise.
};

// Exact up to kMostExactPoints. Past that it fits on random features, in time linear in the points
// and in memory that does not grow with them. Immutable.
class Regression {
 public:
  // InvalidArgument: sizes that disagree, or values out of range.
  // FailedPrecondition: these points need more noise.
  static absl::StatusOr<Regression> Fit(const Observations& seen, const Prior& prior);

  Prediction At(const Points& points) const;

  // One for each point, or else for each feature.
  const Eigen::VectorXd& coefficients() const { return coefficients_; }
  // The logarithm of the marginal likelihood.
  double log_likelihood() const { return log_likelihood_; }

 private:
  explicit Regression(const Prior& prior) : prior_(prior) {}

  absl::Status FitExactly(const Observations& seen);
  absl::Status FitOnFeatures(const Observations& seen);
  Eigen::MatrixXd Covariance(const Points& a, const Points& b) const;
  Eigen::MatrixXd FeaturesOf(const Points& points) const;

  Prior prior_;
  Points points_;        // Where it is exact.
  FeatureMap features_;  // Where it is not.
  Eigen::LLT<Eigen::MatrixXd> factor_;
  Eigen::VectorXd coefficients_;
  double log_likelihood_ = 0;
};

// What MostLikelyPrior() may choose from.
struct PriorBounds {
  // By default from an eighth of the points' median distance to eight times it.
  std::optional<double> width;
  double least_noise = 1e-8;
  double trend = 0;
};

// The Gaussian kernel's width, the amplitude and the noise with the highest marginal likelihood,
// on up to 512 evenly spaced observations. Fails as Fit() does.
absl::StatusOr<Prior> MostLikelyPrior(const Observations& seen, const PriorBounds& bounds = {});

}  // namespace isotrope::kernel
