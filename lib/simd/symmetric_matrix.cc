#include "lib/simd/symmetric_matrix.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/symmetric_matrix.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which compiles this file once for each target.
#include "hwy/highway.h"
#include "lib/simd/four_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {

constexpr size_t kStripRows = 4;
constexpr size_t kTileColumns = 16;

// Adds L x + L^T x to y, for kVectors vectors of `padded` values each.
template <size_t kVectors>
void AddProducts(const float* HWY_RESTRICT tile, size_t padded, const float* HWY_RESTRICT x,
                 float* HWY_RESTRICT y) {
  using Floats = hn::CappedTag<float, kTileColumns>;
  const Floats d;
  const hn::Full128<float> four;
  for (size_t row = 0; row < padded; row += kStripRows) {
    hn::Vec<Floats> dots[kVectors][kStripRows];
    for (auto& sums : dots) std::fill_n(sums, kStripRows, hn::Zero(d));
    for (size_t first = 0; first <= row; first += kTileColumns, tile += kStripRows * kTileColumns) {
      for (size_t lane = 0; lane < kTileColumns; lane += hn::Lanes(d)) {
        HWY_UNROLL(4) for (size_t v = 0; v < kVectors; ++v) {
          const size_t at = v * padded + first + lane;
          auto sum = hn::Load(d, y + at);
          HWY_UNROLL(4) for (size_t r = 0; r < kStripRows; ++r) {
            const auto weights = hn::Load(d, tile + r * kTileColumns + lane);
            dots[v][r] = hn::MulAdd(weights, hn::Load(d, x + at), dots[v][r]);
            sum = hn::MulAdd(weights, hn::Set(d, x[v * padded + row + r]), sum);
          }
          hn::Store(sum, d, y + at);
        }
      }
    }
    HWY_UNROLL(4) for (size_t v = 0; v < kVectors; ++v) {
      float* sums = y + v * padded + row;
      hn::Store(hn::Add(hn::Load(four, sums), FourSums(d, dots[v])), four, sums);
    }
  }
}

void MultiplySymmetric(const float* strips, Matrix& rows) {
  constexpr size_t kTogether = kHasManyRegisters ? 3 : 2;
  const size_t padded = hwy::RoundUpTo(rows.cols(), kTileColumns);
  thread_local hwy::AlignedVector<float> scratch;
  for (size_t first = 0, count = 0; first < rows.rows(); first += count) {
    count = rows.rows() - first < kTogether ? 1 : kTogether;
    scratch.assign(2 * count * padded, 0);
    float* x = scratch.data();
    float* y = x + count * padded;
    for (size_t v = 0; v < count; ++v) std::ranges::copy(rows[first + v], x + v * padded);
    (count == 1 ? AddProducts<1> : AddProducts<kTogether>)(strips, padded, x, y);
    for (size_t v = 0; v < count; ++v) {
      std::copy_n(y + v * padded, rows.cols(), rows[first + v].begin());
    }
  }
}

}  // namespace isotrope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isotrope::simd {

SymmetricMatrix::SymmetricMatrix(const Matrix& matrix) {
  using HWY_NAMESPACE::kStripRows;
  using HWY_NAMESPACE::kTileColumns;
  for (size_t top = 0; top < hwy::RoundUpTo(matrix.rows(), kTileColumns); top += kStripRows) {
    const size_t strip = strips_.size();
    strips_.resize(strip + kStripRows * hwy::RoundUpTo(top + 1, kTileColumns));
    for (size_t row = top; row < std::min(top + kStripRows, matrix.rows()); ++row) {
      for (size_t column = 0; column <= row; ++column) {
        const size_t line = column / kTileColumns * kStripRows + row - top;
        strips_[strip + line * kTileColumns + column % kTileColumns] =
            matrix[row][column] / (column == row ? 2.f : 1.f);
      }
    }
  }
  strips_.shrink_to_fit();
}

HWY_EXPORT(MultiplySymmetric);
void SymmetricMatrix::Multiply(Matrix& rows) const {
  HWY_DYNAMIC_DISPATCH(MultiplySymmetric)(strips_.data(), rows);
}

}  // namespace isotrope::simd
#endif
