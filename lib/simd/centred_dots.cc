#include "lib/simd/centred_dots.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/centred_dots.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which compiles this file once for each target.
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

struct Dots {
  std::span<const VectorRef> rows;
  std::span<const float> mean;
  const float* directions;
  float* out;

  template <size_t kRows, size_t kQueries>
  HWY_INLINE void Tile(size_t row, size_t query) const {
    const Floats d;
    const size_t dimension = mean.size();
    const float* x[kRows];
    const float* next[kRows];
    hn::Vec<Floats> scales[kRows];
    hn::Vec<Floats> sums[kRows][kQueries];
    for (size_t r = 0; r < kRows; ++r) {
      x[r] = rows[row + r].values;
      next[r] = rows[std::min(row + kRows + r, rows.size() - 1)].values;
      scales[r] = hn::Set(d, rows[row + r].inverse_length);
      for (size_t q = 0; q < kQueries; ++q) sums[r][q] = hn::Zero(d);
    }
    const float* direction = directions + query * dimension;
    const auto step = [&](size_t i, const auto& load) HWY_ATTR {
      const auto shift = load(mean.data() + i);
      HWY_UNROLL(4) for (size_t r = 0; r < kRows; ++r) {
        if constexpr (kQueries == 1) hwy::Prefetch(next[r] + i);  // One query waits on memory.
        const auto centred = hn::MulSub(load(x[r] + i), scales[r], shift);
        HWY_UNROLL(4) for (size_t q = 0; q < kQueries; ++q) {
          sums[r][q] = hn::MulAdd(centred, load(direction + q * dimension + i), sums[r][q]);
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
    HWY_UNROLL(4) for (size_t r = 0; r < kRows; ++r) {
      HWY_UNROLL(4) for (size_t q = 0; q < kQueries; ++q) {
        out[(query + q) * rows.size() + row + r] = hn::ReduceSum(d, sums[r][q]);
      }
    }
  }

  // The queries in [begin, end), a multiple of kQueries, against the rows from `row` on.
  template <size_t kRows, size_t kQueries>
  void Queries(size_t begin, size_t end, size_t row = 0) const {
    for (; row + kRows <= rows.size(); row += kRows) {
      for (size_t query = begin; query < end; query += kQueries) Tile<kRows, kQueries>(row, query);
    }
    if constexpr (kRows > 1) Queries<1, kQueries>(begin, end, row);
  }
};

void CentredDots(std::span<const VectorRef> rows, std::span<const float> mean,
                 const float* directions, size_t count, float* out) {
  constexpr size_t kQueriesInCache = 12;
  const Dots dots{rows, mean, directions, out};
  const size_t in_fours = count / 4 * 4;
  for (size_t query = 0; query < in_fours; query += kQueriesInCache) {
    dots.Queries<2, 4>(query, std::min(query + kQueriesInCache, in_fours));
  }
  if (in_fours < count) dots.Queries<4, 1>(in_fours, count);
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
