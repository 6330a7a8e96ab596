#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace isotrope {

// Row-major floats. It only holds them: products are in lib/simd and algebra is Eigen's.
class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t cols) : rows_(rows), cols_(cols), values_(rows * cols) {}
  Matrix(std::vector<float> values, size_t cols)
      : rows_(values.size() / cols), cols_(cols), values_(std::move(values)) {}

  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  float* data() { return values_.data(); }
  const float* data() const { return values_.data(); }
  std::span<const float> values() const { return values_; }

  std::span<float> operator[](size_t row) { return {data() + row * cols_, cols_}; }
  std::span<const float> operator[](size_t row) const { return {data() + row * cols_, cols_}; }

  Matrix Only(size_t row) const { return {{(*this)[row].begin(), (*this)[row].end()}, cols_}; }

  Matrix Transposed() const {
    Matrix result(cols_, rows_);
    for (size_t r = 0; r < rows_; ++r) {
      for (size_t c = 0; c < cols_; ++c) result[c][r] = (*this)[r][c];
    }
    return result;
  }

 private:
  size_t rows_ = 0;
  size_t cols_ = 0;
  std::vector<float> values_;
};

}  // namespace isotrope
