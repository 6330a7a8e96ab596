#include "lib/simd/packed_matrix.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/packed_matrix.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which compiles this file once for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kPanel = 16;
using Floats = hn::CappedTag<float, kPanel>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

struct Product {
  const float* panels;
  size_t inputs;
  size_t outputs;

  // Computes kVectors registers of outputs, starting at `first`, for each of kRows rows.
  template <size_t kRows, size_t kVectors>
  HWY_INLINE void Tile(const float* in, size_t first, float* out) const {
    const Floats d;
    const float* columns[kVectors];
    hn::Vec<Floats> sums[kRows][kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t output = first + v * kLanes;
      columns[v] = panels + output / kPanel * inputs * kPanel + output % kPanel;
      for (size_t r = 0; r < kRows; ++r) sums[r][v] = hn::Zero(d);
    }
    for (size_t i = 0; i < inputs; ++i) {
      for (size_t r = 0; r < kRows; ++r) {
        const auto x = hn::Set(d, in[r * inputs + i]);
        for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = hn::MulAdd(x, hn::Load(d, columns[v] + i * kPanel), sums[r][v]);
        }
      }
    }
    HWY_UNROLL(8) for (size_t r = 0; r < kRows; ++r) {
      HWY_UNROLL(8) for (size_t v = 0; v < kVectors; ++v) {
        const size_t output = first + v * kLanes;
        if (output + kLanes <= outputs) {
          hn::StoreU(sums[r][v], d, out + r * outputs + output);
        } else {
          hn::StoreN(sums[r][v], d, out + r * outputs + output, outputs - output);
        }
      }
    }
  }

  // `count` is a multiple of kRows. Rows are the inner loop, so a panel stays in the first cache.
  template <size_t kRows, size_t kVectors>
  void Rows(const float* in, size_t count, float* out, size_t first = 0) const {
    for (; first + (kVectors - 1) * kLanes < outputs; first += kVectors * kLanes) {
      for (size_t r = 0; r < count; r += kRows) {
        Tile<kRows, kVectors>(in + r * inputs, first, out + r * outputs);
      }
    }
    if constexpr (kVectors > 1) Rows<kRows, 1>(in, count, out, first);
  }
};

void Multiply(const float* panels, size_t inputs, size_t outputs, const float* in, size_t count,
              float* out) {
  constexpr size_t kRowsInCache = 96;
  const Product product{panels, inputs, outputs};
  for (size_t row = 0; row < count;) {
    const float* x = in + row * inputs;
    float* y = out + row * outputs;
    // Each shape keeps eight to twelve sums going, which hides the latency of a multiply-add.
    if (const size_t rows = std::min(count - row, kRowsInCache) / 6 * 6; rows > 0) {
      product.Rows<6, 2>(x, rows, y);
      row += rows;
    } else if (count - row >= 2) {
      product.Rows<2, 4>(x, (count - row) / 2 * 2, y);
      row += (count - row) / 2 * 2;
    } else {
      product.Rows<1, 8>(x, 1, y);
      ++row;
    }
  }
}

}  // namespace isotrope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isotrope::simd {

PackedMatrix::PackedMatrix(const Matrix& matrix) : inputs_(matrix.cols()), outputs_(matrix.rows()) {
  using HWY_NAMESPACE::kPanel;
  panels_.resize(hwy::RoundUpTo(outputs_, kPanel) * inputs_);
  for (size_t output = 0; output < outputs_; ++output) {
    for (size_t input = 0; input < inputs_; ++input) {
      panels_[(output / kPanel * inputs_ + input) * kPanel + output % kPanel] =
          matrix[output][input];
    }
  }
}

HWY_EXPORT(Multiply);
void PackedMatrix::Multiply(const float* in, size_t count, float* out) const {
  HWY_DYNAMIC_DISPATCH(Multiply)(panels_.data(), inputs_, outputs_, in, count, out);
}

}  // namespace isotrope::simd
#endif
