#include "lib/kernel/kernel.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "Eigen/Eigenvalues"
#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/kernel/features.h"
#include "lib/linalg/eigen.h"

namespace isotrope::kernel {
namespace {

constexpr Eigen::Index kPointsForMedian = 256;

Eigen::MatrixXd SquaredDistances(const Points& a, const Points& b) {
  Eigen::MatrixXd squared = -2 * a * b.transpose();
  squared.colwise() += a.rowwise().squaredNorm();
  squared.rowwise() += b.rowwise().squaredNorm().transpose();
  return squared.cwiseMax(0);
}

// For random signs w, (w . a)(w . b) averages a . b, and a product of independent ones its power.
// The offset is one more coordinate.
FeatureMap SignProducts(int degree, double offset, Eigen::Index dimension, Eigen::Index count,
                        uint64_t seed) {
  Random random(seed);
  Eigen::MatrixXd signs(dimension + 1, degree * count);
  for (double& sign : signs.reshaped()) sign = random.Sign();
  return [=](const Points& points) {
    Eigen::MatrixXd factors = points * signs.topRows(dimension);
    factors.rowwise() += std::sqrt(offset) * signs.row(dimension);
    Eigen::MatrixXd features = factors.leftCols(count) / std::sqrt(count);
    for (int i = 1; i < degree; ++i)
      features.array() *= factors.middleCols(i * count, count).array();
    return features;
  };
}

}  // namespace

absl::StatusOr<Kernel> Kernel::Polynomial(int degree, double offset) {
  if (degree < 1) return Invalid("degree must be at least 1, got ", degree);
  if (offset >= 0) return Kernel(degree, offset, 0);
  return Invalid("offset must be at least 0, got ", offset);
}

absl::StatusOr<Kernel> Kernel::Gaussian(double width) {
  ABSL_RETURN_IF_ERROR(CheckWidth(width));
  return Kernel(0, 0, width);
}

Kernel Kernel::GaussianFor(const Points& points) { return {0, 0, MedianDistance(points)}; }

Eigen::MatrixXd Kernel::Between(const Points& a, const Points& b) const {
  if (width_ > 0) return (SquaredDistances(a, b) / (-2 * width_ * width_)).array().exp();
  return ((a * b.transpose()).array() + offset_).pow(static_cast<double>(degree_));
}

Eigen::VectorXd Kernel::Diagonal(const Points& points) const {
  if (width_ > 0) return Eigen::VectorXd::Ones(points.rows());
  return (points.rowwise().squaredNorm().array() + offset_).pow(static_cast<double>(degree_));
}

absl::StatusOr<Eigen::MatrixXd> Kernel::MatrixOf(const Points& points) const {
  if (points.rows() > kMostExactPoints) {
    return Exhausted("the points of a kernel matrix", kMostExactPoints);
  }
  return Between(points, points);
}

FeatureMap Kernel::Features(Eigen::Index dimension, Eigen::Index count, uint64_t seed) const {
  if (width_ > 0) {
    const auto fourier = std::make_shared<FourierFeatures>(dimension, width_, count, seed);
    return [fourier](const Points& points) -> Eigen::MatrixXd {
      return AsEigen(fourier->Map(ToMatrix(points))).cast<double>();
    };
  }
  if (degree_ == 1 && offset_ == 0) return std::identity();
  return SignProducts(degree_, offset_, dimension, count, seed);
}

double MedianDistance(const Points& points, double same) {
  const Eigen::Index count = std::min(points.rows(), kPointsForMedian);
  Points some(count, points.cols());
  for (Eigen::Index i = 0; i < count; ++i) some.row(i) = points.row(i * points.rows() / count);
  const Eigen::MatrixXd squared = SquaredDistances(some, some);
  std::vector<double> distinct;
  for (Eigen::Index j = 0; j < count; ++j) {
    for (const double value : squared.col(j).head(j)) {
      if (value > same * same) distinct.push_back(value);
    }
  }
  if (distinct.empty()) return 1;
  const auto median = distinct.begin() + std::ssize(distinct) / 2;
  std::ranges::nth_element(distinct, median);
  return std::sqrt(*median);
}

absl::Status CheckPositiveSemidefinite(const Eigen::MatrixXd& matrix) {
  if (matrix.rows() != matrix.cols() || !matrix.isApprox(matrix.transpose())) {
    return Invalid("it is no kernel matrix: it is not symmetric");
  }
  if (matrix.size() == 0) return absl::OkStatus();
  const Eigen::VectorXd rising =
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(matrix, Eigen::EigenvaluesOnly).eigenvalues();
  const double rounding = 8 * std::numeric_limits<double>::epsilon() *
                          static_cast<double>(matrix.rows()) * rising.cwiseAbs().maxCoeff();
  if (rising[0] >= -rounding) return absl::OkStatus();
  return Invalid("it is no kernel matrix: it has the negative eigenvalue ", rising[0]);
}

}  // namespace isotrope::kernel
