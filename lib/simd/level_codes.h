#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hwy/aligned_allocator.h"
#include "lib/base/mapping.h"

namespace isotrope::simd {

// Rotated unit vectors at four bits a dimension: y ~ origin + step * (level - 7.5).
//
// Levels are rounded so that the error e is at right angles to y. Then q . e = (q - y) . e, which
// is smallest for a query's own neighbours, and a row needs no factor beside its whole cache lines.
class LevelCodes {
 public:
  // A vector in bytes, ready to be compared with codes.
  struct Query {
    hwy::AlignedVector<int8_t> bytes;
    float scale = 0;
    float base = 0;
  };

  // `origin` is the mean of the vectors, which also tells how far they spread.
  LevelCodes(std::vector<float> origin, size_t rows);

  // False if the vector lies so far out that the levels end too soon, and ErrorAt() does not hold.
  // Different rows may be set at once.
  bool Set(uint32_t row, std::span<const float> vector);
  // Keeps these rows, which are in order, and numbers them from 0.
  void KeepOnly(std::span<const uint32_t> rows);

  // `out` needs room for 64 floats more than a vector has.
  std::span<float> Decode(uint32_t row, float* out) const;

  void Prepare(std::span<const float> vector, Query& query) const;
  void Prepare(uint32_t row, Query& query) const;

  void Prefetch(std::span<const uint32_t> rows) const {
    for (const uint32_t row : rows) {
      for (size_t line = 0; line < row_bytes_; line += 64) __builtin_prefetch(code(row) + line);
    }
  }
  // The query's dot product with each row.
  void Estimate(const Query& query, std::span<const uint32_t> rows, float* out) const;
  // The standard error of an estimate of this size.
  float ErrorAt(float estimate) const {
    return kErrorPerStep * step_ * (least_distance_ + std::sqrt(2 * std::abs(1 - estimate)));
  }

  size_t rows() const { return rows_; }
  std::span<const float> origin() const { return origin_; }
  std::span<const uint8_t> CodeOf(uint32_t row) const { return {code(row), row_bytes_}; }
  std::span<uint8_t> all() const { return {code(0), rows_ * row_bytes_}; }

 private:
  static constexpr float kErrorPerStep = 0.33f;  // For a Gaussian, with its tails.

  uint8_t* code(uint32_t row) const { return codes_.As<uint8_t>() + row * row_bytes_; }

  size_t rows_;
  size_t row_bytes_;  // Byte i has dimension i below, and dimension i + row_bytes_ above.
  std::vector<float> origin_;
  std::vector<float> lowest_;  // What level 0 stands for, padded to 2 * row_bytes_.
  float step_;
  float least_distance_;  // Stands for the error that is left along the row itself.
  Mapping codes_;
};

}  // namespace isotrope::simd
