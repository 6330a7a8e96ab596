// Eigen's view of the plain containers that headers use. Include it from .cc files only: Eigen
// doubles the time to compile a file.
#pragma once

#include <span>
#include <vector>

#include "Eigen/Core"
#include "lib/base/matrix.h"
#include "lib/linalg/moments.h"

namespace isotrope {

using RowMajorFloats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<const Eigen::VectorXd> AsEigen(std::span<const double> v) {
  return {v.data(), std::ssize(v)};
}

inline Eigen::Map<Eigen::VectorXd> AsEigen(std::vector<double>& v) {
  return {v.data(), std::ssize(v)};
}

inline Eigen::Map<const RowMajorFloats> AsEigen(const Matrix& m) {
  return {m.data(), static_cast<Eigen::Index>(m.rows()), static_cast<Eigen::Index>(m.cols())};
}

// A column-major matrix of `rows` rows.
inline Eigen::Map<const Eigen::MatrixXd> AsEigen(std::span<const double> m, Eigen::Index rows) {
  return {m.data(), rows, std::ssize(m) / rows};
}

inline Eigen::Map<Eigen::MatrixXd> AsEigen(std::vector<double>& m, Eigen::Index rows) {
  return {m.data(), rows, std::ssize(m) / rows};
}

// Rounds to float32.
inline Matrix ToMatrix(const Eigen::MatrixXd& m) {
  Matrix result(m.rows(), m.cols());
  Eigen::Map<RowMajorFloats>(result.data(), m.rows(), m.cols()) = m.cast<float>();
  return result;
}

}  // namespace isotrope
