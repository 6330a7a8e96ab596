#include "lib/simd/centred_dots.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/centred_dots.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which compiles this file once for each target.
#include "hwy/cache_control.h"
#include "hwy/highway.h"
#include "lib/simd/four_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {

using Floats = hn::ScalableTag<float>;
constexpr size_t kLanes = hn::MaxLanes(Floats());
constexpr size_t kRows = 4;

struct Dots {
  std::span<const VectorRef> rows;
  std::span<const float> mean;
  const float* directions;
  float* out;

  // Past the last row, that one stands in.
  const VectorRef& RowAt(size_t row) const { return rows[std::min(row, rows.size() - 1)]; }

  template <size_t kQueries>
  HWY_INLINE void Tile(size_t row, size_t query) const {
    const Floats d;
    const size_t dimension = mean.size();
    const float* x[kRows];
    const float* next[kRows];
    hn::Vec<Floats> scales[kRows];
    hn::Vec<Floats> sums[kQueries][kRows];
    for (size_t r = 0; r < kRows; ++r) {
      x[r] = RowAt(row + r).values;
      next[r] = RowAt(row + kRows + r).values;
      scales[r] = hn::Set(d, RowAt(row + r).inverse_length);
      for (size_t q = 0; q < kQueries; ++q) sums[q][r] = hn::Zero(d);
    }
    const float* direction = directions + query * dimension;
    const auto step = [&](size_t i, const auto& load) HWY_ATTR {
      const auto shift = load(mean.data() + i);
      HWY_UNROLL(4) for (size_t r = 0; r < kRows; ++r) {
        if constexpr (kQueries == 1) hwy::Prefetch(next[r] + i);  // One query waits on memory.
        const auto centred = hn::MulSub(load(x[r] + i), scales[r], shift);
        HWY_UNROLL(4) for (size_t q = 0; q < kQueries; ++q) {
          sums[q][r] = hn::MulAdd(centred, load(direction + q * dimension + i), sums[q][r]);
        }
      }
    };
    size_t i = 0;
    for (; i + kLanes <= dimension; i += kLanes) {
      step(i, [d](const float* from) HWY_ATTR { return hn::LoadU(d, from); });
    }
    if (const size_t left = dimension - i; left > 0) {
      step(i, [d, left](const float* from) HWY_ATTR { return hn::LoadN(d, from, left); });
    }
    HWY_UNROLL(4) for (size_t q = 0; q < kQueries; ++q) {
      hn::StoreN(FourSums(d, sums[q]), hn::Full128<float>(), out + (query + q) * rows.size() + row,
                 rows.size() - row);
    }
  }

  // The queries in [begin, end), a multiple of kQueries.
  template <size_t kQueries>
  void Queries(size_t begin, size_t end) const {
    for (size_t row = 0; row < rows.size(); row += kRows) {
      for (size_t query = begin; query < end; query += kQueries) Tile<kQueries>(row, query);
    }
  }
};

void CentredDots(std::span<const VectorRef> rows, std::span<const float> mean,
                 const float* directions, size_t count, float* out) {
  constexpr size_t kQueriesInCache = 12;
  constexpr size_t kTogether = kHasManyRegisters ? 4 : 2;
  const Dots dots{rows, mean, directions, out};
  const size_t in_tiles = count / kTogether * kTogether;
  for (size_t query = 0; query < in_tiles; query += kQueriesInCache) {
    dots.Queries<kTogether>(query, std::min(query + kQueriesInCache, in_tiles));
  }
  if (in_tiles < count) dots.Queries<1>(in_tiles, count);
}

}  // namespace isotrope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isotrope::simd {

HWY_EXPORT(CentredDots);
void CentredDots(std::span<const VectorRef> rows, std::span<const float> mean,
                 const float* directions, size_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(CentredDots)(rows, mean, directions, count, out);
}

}  // namespace isotrope::simd
#endif
