#include "lib/kernel/features.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/linalg/eigen.h"

namespace isotrope::kernel {
namespace {

// Outside these, float32 phases are all noise or all zero.
constexpr double kNarrowest = 1e-6;
constexpr double kWidest = 1e9;

// By the Box-Muller transform.
Matrix NormalDraws(size_t rows, size_t cols, double stddev, uint64_t seed) {
  Random random(seed);
  const auto uniform = [&] { return static_cast<double>((random.Next() >> 11) + 1) * 0x1p-53; };
  Matrix draws(rows, cols);
  std::generate_n(draws.data(), rows * cols, [&] {
    const double radius = stddev * std::sqrt(-2 * std::log(uniform()));
    return static_cast<float>(radius * std::cos(2 * std::numbers::pi * uniform()));
  });
  return draws;
}

}  // namespace

absl::Status CheckWidth(double width) {
  if (width >= kNarrowest && width <= kWidest) return absl::OkStatus();
  return Invalid("width must be above zero, from ", kNarrowest, " to ", kWidest, ", got ", width);
}

FourierFeatures::FourierFeatures(size_t dimension, double width, size_t count, uint64_t seed)
    : frequencies_(NormalDraws(count / 2, dimension, 1 / width, seed)) {}

Matrix FourierFeatures::Map(const Matrix& rows) const {
  const auto height = static_cast<Eigen::Index>(rows.rows());
  const auto half = static_cast<Eigen::Index>(frequencies_.outputs());
  RowMajorFloats phases(height, half);
  frequencies_.Multiply(rows.data(), rows.rows(), phases.data());
  Matrix features(rows.rows(), count());
  Eigen::Map<RowMajorFloats> out(features.data(), height, 2 * half);
  const float scale = 1 / std::sqrt(static_cast<float>(half));
  out.leftCols(half) = scale * phases.array().cos();
  out.rightCols(half) = scale * phases.array().sin();
  return features;
}

Matrix FourierFeatures::MapUnit(std::span<const VectorRef> vectors) const {
  return Map(UnitRows(vectors, frequencies_.inputs()));
}

Matrix UnitRows(std::span<const VectorRef> vectors, size_t dimension) {
  Matrix rows(vectors.size(), dimension);
  for (size_t i = 0; i < vectors.size(); ++i) {
    std::copy_n(vectors[i].values, dimension, rows[i].data());
    simd::Scale(rows[i], vectors[i].inverse_length);
  }
  return rows;
}

}  // namespace isotrope::kernel
