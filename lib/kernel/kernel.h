// Kernels and their matrices. It brings Eigen with it, so include it from .cc files only.
#pragma once

#include <cstdint>
#include <functional>

#include "Eigen/Core"
#include "absl/status/statusor.h"

namespace isotrope::kernel {

// One point in each row.
using Points = Eigen::MatrixXd;

// A kernel matrix takes 8 n^2 bytes: 34 MB here, and 2,000 GB at 500,000 points. Past this size
// everything uses features instead.
inline constexpr Eigen::Index kMostExactPoints = 2048;

// Gives a row of features for each point.
using FeatureMap = std::function<Eigen::MatrixXd(const Points&)>;

class Kernel {
 public:
  // a . b
  static Kernel Linear() { return {1, 0, 0}; }
  // (offset + a . b)^degree. InvalidArgument: that would be no kernel.
  static absl::StatusOr<Kernel> Polynomial(int degree, double offset = 1);
  // exp(-|a - b|^2 / (2 width^2)). InvalidArgument: as CheckWidth().
  static absl::StatusOr<Kernel> Gaussian(double width);
  // With the width MedianDistance(points).
  static Kernel GaussianFor(const Points& points);

  // Each row of `a` against each of `b`.
  Eigen::MatrixXd Between(const Points& a, const Points& b) const;
  // Each point against itself.
  Eigen::VectorXd Diagonal(const Points& points) const;
  // ResourceExhausted: there are more than kMostExactPoints.
  absl::StatusOr<Eigen::MatrixXd> MatrixOf(const Points& points) const;

  // Features whose dot product is the kernel: exactly if it is linear, and otherwise on average
  // over seeds, with an error that falls as 1 / sqrt(count).
  FeatureMap Features(Eigen::Index dimension, Eigen::Index count, uint64_t seed) const;

  // Zero unless it is Gaussian.
  double width() const { return width_; }

 private:
  Kernel(int degree, double offset, double width)
      : degree_(degree), offset_(offset), width_(width) {}

  int degree_;
  double offset_;
  double width_;
};

// The median distance between distinct points, from up to 256 evenly spaced rows. Points closer
// than `same` are not distinct. It is 1 where none are.
double MedianDistance(const Points& points, double same = 1e-6);

// InvalidArgument: it is not symmetric, or has a negative eigenvalue, which the message gives.
absl::Status CheckPositiveSemidefinite(const Eigen::MatrixXd& matrix);

}  // namespace isotrope::kernel
