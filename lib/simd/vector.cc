#include "lib/simd/vector.h"

#include <algorithm>
#include <vector>

#include "absl/container/fixed_array.h"
#include "hwy/contrib/sort/vqsort.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/vector.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which compiles this file once for each target.
#include "hwy/contrib/algo/find-inl.h"
#include "hwy/contrib/algo/transform-inl.h"
#include "hwy/contrib/dot/dot-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;

float Dot(const float* a, const float* b, size_t size) {
  return hn::Dot::Compute<0>(Floats(), a, b, size);
}

void ScaleAndShift(const float* x, float scale, const float* shift, size_t size, float* out) {
  const Floats d;
  const auto factor = hn::Set(d, scale);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) {
    hn::StoreU(hn::MulSub(hn::LoadU(d, x + i), factor, hn::LoadU(d, shift + i)), d, out + i);
  }
  if (const size_t left = size - i; left > 0) {
    hn::StoreN(hn::MulSub(hn::LoadN(d, x + i, left), factor, hn::LoadN(d, shift + i, left)), d,
               out + i, left);
  }
}

void Scale(float* x, size_t size, float scale) {
  hn::Transform(Floats(), x, size,
                [scale](auto d, auto v) HWY_ATTR { return hn::Mul(v, hn::Set(d, scale)); });
}

void ScaleEach(float* x, size_t size, const float* scales) {
  hn::Transform1(Floats(), x, size, scales,
                 [](auto, auto v, auto scale) HWY_ATTR { return hn::Mul(v, scale); });
}

void ScaleToCosines(float* x, size_t size, const float* scales) {
  hn::Transform1(Floats(), x, size, scales, [](auto d, auto v, auto scale) HWY_ATTR {
    return hn::Clamp(hn::Mul(v, scale), hn::Set(d, -1), hn::Set(d, 1));
  });
}

size_t IndexOfMax(const float* x, size_t size) {
  const Floats d;
  auto highest = hn::Set(d, x[0]);
  hn::Foreach(d, x, size, highest, [&](auto, auto v) HWY_ATTR { highest = hn::Max(highest, v); });
  return hn::Find(d, hn::ReduceMax(d, highest), x, size);
}

size_t IndicesFrom(const float* x, size_t size, float bar, uint32_t* out) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> du;
  size_t first = 0;
  size_t found = 0;
  hn::Foreach(d, x, size, hn::NaN(d), [&](auto, auto v) HWY_ATTR {
    const auto kept = hn::RebindMask(du, hn::Ge(v, hn::Set(d, bar)));
    if (!hn::AllFalse(du, kept)) {
      found += hn::CompressStore(hn::Iota(du, first), kept, du, out + found);
    }
    first += hn::Lanes(d);
  });
  return found;
}

uint64_t MaskFrom(std::span<const float> x, float bar) {
  const Floats d;
  uint64_t mask = 0;
  for (size_t i = 0; i < x.size(); i += hn::Lanes(d)) {
    const auto v = hn::LoadNOr(hn::NaN(d), d, &x[i], x.size() - i);
    mask |= hn::BitsFromMask(d, hn::Ge(v, hn::Set(d, bar))) << i;
  }
  return mask;
}

// An insertion sort within each register. What falls out of one is offered to the next.
void KeepHighest(std::span<float> highest, std::span<float> offers) {
  const Floats d;
  for (size_t i = 0; i < highest.size(); i += hn::Lanes(d)) {
    auto held = hn::LoadU(d, &highest[i]);
    for (float& offer : offers) {
      const auto offered = hn::Set(d, offer);
      const auto lower = hn::Min(held, offered);
      offer = hn::ExtractLane(lower, hn::Lanes(d) - 1);
      held = hn::Max(held, hn::IfThenElse(hn::FirstN(d, 1), offered, hn::Slide1Up(d, lower)));
    }
    hn::StoreU(held, d, &highest[i]);
  }
}

}  // namespace isotrope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isotrope::simd {

HWY_EXPORT(Dot);
float Dot(std::span<const float> a, std::span<const float> b) {
  return HWY_DYNAMIC_DISPATCH(Dot)(a.data(), b.data(), a.size());
}

HWY_EXPORT(ScaleAndShift);
void ScaleAndShift(const float* x, float scale, std::span<const float> shift, float* out) {
  HWY_DYNAMIC_DISPATCH(ScaleAndShift)(x, scale, shift.data(), shift.size(), out);
}

HWY_EXPORT(Scale);
void Scale(std::span<float> x, float scale) {
  HWY_DYNAMIC_DISPATCH(Scale)(x.data(), x.size(), scale);
}

HWY_EXPORT(ScaleEach);
void ScaleEach(std::span<float> x, const float* scales) {
  HWY_DYNAMIC_DISPATCH(ScaleEach)(x.data(), x.size(), scales);
}

HWY_EXPORT(ScaleToCosines);
void ScaleToCosines(std::span<float> x, const float* scales) {
  HWY_DYNAMIC_DISPATCH(ScaleToCosines)(x.data(), x.size(), scales);
}

HWY_EXPORT(MaskFrom);
uint64_t MaskFrom(std::span<const float> x, float bar) {
  return HWY_DYNAMIC_DISPATCH(MaskFrom)(x, bar);
}

HWY_EXPORT(KeepHighest);
void KeepHighest(std::span<float> highest, std::span<float> offers) {
  HWY_DYNAMIC_DISPATCH(KeepHighest)(highest, offers);
}

HWY_EXPORT(IndexOfMax);
size_t IndexOfMax(std::span<const float> x) {
  return HWY_DYNAMIC_DISPATCH(IndexOfMax)(x.data(), x.size());
}

float LeastOfHighest(std::span<const float> x, size_t count) {
  absl::FixedArray<float, 2048> copy(x.begin(), x.end());
  const size_t place = std::min(count, x.size()) - 1;
  hwy::VQSelect(copy.data(), copy.size(), place, hwy::SortDescending());
  return copy[place];
}

HWY_EXPORT(IndicesFrom);
std::span<const uint32_t> IndicesFrom(std::span<const float> x, float bar) {
  thread_local std::vector<uint32_t> places;
  if (places.size() < x.size() + kMostLanes) places.resize(x.size() + kMostLanes);
  return {places.data(), HWY_DYNAMIC_DISPATCH(IndicesFrom)(x.data(), x.size(), bar, places.data())};
}

}  // namespace isotrope::simd
#endif
