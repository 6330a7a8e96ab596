// Included once for each target, as Highway's own -inl.h files are.
#if defined(ISOTROPE_SIMD_FOUR_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOTROPE_SIMD_FOUR_SUMS_INL_H
#undef ISOTROPE_SIMD_FOUR_SUMS_INL_H
#else
#define ISOTROPE_SIMD_FOUR_SUMS_INL_H
#endif

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Whether a tile of sums can take sixteen registers and more.
inline constexpr bool kHasManyRegisters = HWY_REGISTERS >= 32;

template <class D>
HWY_INLINE auto SumOfBlocks(D, hn::Vec<D> v) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return v;
  } else {
    const hn::Half<D> half;
    return SumOfBlocks(half, hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}

// The sum of each vector's 32-bit lanes, in a third of the shuffles that four reductions take.
// A vector's sum rounds the same in each of the four places.
template <class D>
HWY_INLINE auto FourSums(D d, const hn::Vec<D> (&v)[4]) {
  const auto fold = [d](auto a, auto b) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b));
  };
  return SumOfBlocks(d, fold(fold(v[0], v[2]), fold(v[1], v[3])));
}

}  // namespace isotrope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
