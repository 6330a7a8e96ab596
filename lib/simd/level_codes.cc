#include "lib/simd/level_codes.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/container/fixed_array.h"
#include "lib/simd/vector.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/level_codes.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which compiles this file once for each target.
#include "hwy/highway.h"
#include "lib/simd/four_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {

using LevelFloats = hn::CappedTag<float, 16>;

// Rounds `stretch` times the vector to levels, and returns the vector's dot product with the
// result.
float RoundToLevels(std::span<const float> vector, float stretch, const float* lowest, float step,
                    uint8_t* levels) {
  const LevelFloats d;
  const hn::Rebind<uint8_t, LevelFloats> narrow;
  auto dot = hn::Zero(d);
  for (size_t i = 0; i < vector.size(); i += hn::Lanes(d)) {
    const auto y = hn::LoadU(d, &vector[i]);
    const auto low = hn::LoadU(d, lowest + i);
    const auto exact = hn::Mul(hn::MulSub(y, hn::Set(d, stretch), low), hn::Set(d, 1 / step));
    const auto level = hn::Round(hn::Clamp(exact, hn::Zero(d), hn::Set(d, 15)));
    dot = hn::MulAdd(y, hn::MulAdd(level, hn::Set(d, step), low), dot);
    hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(level)), narrow, levels + i);
  }
  return hn::ReduceSum(d, dot);
}

void DecodeLevels(const uint8_t* code, size_t bytes, const float* lowest, float step, float* out) {
  const LevelFloats d;
  const hn::RebindToSigned<LevelFloats> ints;
  for (size_t i = 0; i < bytes; i += hn::Lanes(d)) {
    const auto both = hn::PromoteTo(ints, hn::LoadU(hn::Rebind<uint8_t, LevelFloats>(), code + i));
    const auto store = [&](auto level, size_t at) HWY_ATTR {
      hn::StoreU(hn::MulAdd(hn::ConvertTo(d, level), hn::Set(d, step), hn::LoadU(d, lowest + at)),
                 d, out + at);
    };
    store(hn::And(both, hn::Set(ints, 15)), i);
    store(hn::ShiftRight<4>(both), i + bytes);
  }
}

// Returns what one unit stands for, and sets `rounded_sum` to the sum of the bytes.
float RoundToBytes(std::span<const float> vector, int8_t* bytes, float& rounded_sum) {
  const LevelFloats d;
  const hn::Rebind<int8_t, LevelFloats> narrow;
  auto widest = hn::Set(d, 1e-30f);
  for (size_t i = 0; i < vector.size(); i += hn::Lanes(d)) {
    widest = hn::Max(widest, hn::Abs(hn::LoadU(d, &vector[i])));
  }
  const float unit = hn::ReduceMax(d, widest) / 127;
  auto sum = hn::Zero(d);
  for (size_t i = 0; i < vector.size(); i += hn::Lanes(d)) {
    const auto whole = hn::Round(hn::Mul(hn::LoadU(d, &vector[i]), hn::Set(d, 1 / unit)));
    sum = hn::Add(sum, whole);
    hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(whole)), narrow, bytes + i);
  }
  rounded_sum = hn::ReduceSum(d, sum);
  return unit;
}

void EstimateDots(const LevelCodes::Query& query, const uint8_t* codes, size_t row_bytes,
                  std::span<const uint32_t> rows, float* out) {
  const hn::CappedTag<uint8_t, 64> d;
  const hn::RebindToSigned<decltype(d)> signed_bytes;
  const hn::Repartition<int16_t, decltype(d)> shorts;
  const hn::Repartition<int32_t, decltype(d)> ints;
  const hn::Full128<float> four;
  const auto nibble = hn::Set(d, 15);
  const int8_t* weights = query.bytes.data();
  for (size_t first = 0; first < rows.size(); first += 4) {
    const uint8_t* code[4];
    hn::Vec<decltype(ints)> sums[4];
    for (size_t r = 0; r < 4; ++r) {
      code[r] = codes + rows[std::min(first + r, rows.size() - 1)] * row_bytes;
      sums[r] = hn::Zero(ints);
    }
    for (size_t i = 0; i < row_bytes; i += hn::Lanes(d)) {
      const auto below = hn::Load(signed_bytes, weights + i);
      const auto above = hn::Load(signed_bytes, weights + row_bytes + i);
      HWY_UNROLL(4) for (size_t r = 0; r < 4; ++r) {
        const auto both = hn::Load(d, code[r] + i);
        const auto upper = hn::BitCast(d, hn::ShiftRight<4>(hn::BitCast(shorts, both)));
        const auto pairs =
            hn::Add(hn::SatWidenMulPairwiseAdd(shorts, hn::And(both, nibble), below),
                    hn::SatWidenMulPairwiseAdd(shorts, hn::And(upper, nibble), above));
        sums[r] = hn::Add(sums[r], hn::SumsOf2(pairs));
      }
    }
    const auto dots = hn::ConvertTo(four, FourSums(ints, sums));
    hn::StoreN(hn::MulAdd(dots, hn::Set(four, query.scale), hn::Set(four, query.base)), four,
               out + first, rows.size() - first);
  }
}

}  // namespace isotrope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isotrope::simd {
namespace {

// The best of even steps for a Gaussian, in standard deviations (Max, 1960).
constexpr float kStepPerSpread = 0.3352f;
constexpr float kMiddleLevel = 7.5f;
constexpr float kMostSquaredError = 4;  // Times the usual. Chance alone often gives 2.
constexpr int kRoundings = 6;

// The standard deviation of a coordinate of unit vectors that have this mean.
float SpreadAbout(std::span<const float> mean) {
  return std::sqrt(std::max(1 - Dot(mean, mean), 1e-6f) / static_cast<float>(mean.size()));
}

}  // namespace

LevelCodes::LevelCodes(std::vector<float> origin, size_t rows)
    : rows_(rows),
      row_bytes_(hwy::RoundUpTo(origin.size() / 2, 64)),
      origin_(std::move(origin)),
      lowest_(origin_),
      step_(kStepPerSpread * SpreadAbout(origin_)),
      least_distance_(3 / std::sqrt(static_cast<float>(origin_.size()))),
      codes_(rows * row_bytes_ + 1) {
  for (float& lowest : lowest_) lowest -= kMiddleLevel * step_;
  lowest_.resize(2 * row_bytes_);
}

HWY_EXPORT(RoundToLevels);
bool LevelCodes::Set(uint32_t row, std::span<const float> vector) {
  absl::FixedArray<uint8_t, 2048> levels(2 * row_bytes_, 0);
  const float squared_length = Dot(vector, vector);
  const auto shortfall_at = [&](float stretch) {
    return squared_length - HWY_DYNAMIC_DISPATCH(RoundToLevels)(vector, stretch, lowest_.data(),
                                                                step_, levels.data());
  };
  // The shortfall falls in steps as the stretch grows, so a bisection finds where it passes zero.
  const float first = shortfall_at(1);
  float low = 1 + std::min(0.f, 3 * first);
  float high = 1 + std::max(0.f, 3 * first);
  for (int i = 0; i < kRoundings; ++i) {
    const float middle = (low + high) / 2;
    (shortfall_at(middle) > 0 ? low : high) = middle;
  }
  uint8_t* out = code(row);
  for (size_t i = 0; i < row_bytes_; ++i) out[i] = levels[i] | levels[i + row_bytes_] << 4;

  absl::FixedArray<float, 2048> decoded(2 * row_bytes_);
  const std::span<float> error = Decode(row, decoded.data());
  ScaleAndShift(error.data(), 1, vector, error.data());
  const float usual = kErrorPerStep * step_;
  return Dot(error, error) <= kMostSquaredError * usual * usual * static_cast<float>(vector.size());
}

void LevelCodes::KeepOnly(std::span<const uint32_t> rows) {
  rows_ = 0;
  for (const uint32_t row : rows) std::memmove(code(rows_++), code(row), row_bytes_);
}

HWY_EXPORT(RoundToBytes);
void LevelCodes::Prepare(std::span<const float> vector, Query& query) const {
  query.bytes.resize(2 * row_bytes_);
  float rounded_sum = 0;
  const float unit = HWY_DYNAMIC_DISPATCH(RoundToBytes)(vector, query.bytes.data(), rounded_sum);
  query.scale = unit * step_;
  // The rounded query meets only the levels' distance from their middle, where its error is least.
  query.base = Dot(vector, origin_) - kMiddleLevel * query.scale * rounded_sum;
}

HWY_EXPORT(DecodeLevels);
std::span<float> LevelCodes::Decode(uint32_t row, float* out) const {
  HWY_DYNAMIC_DISPATCH(DecodeLevels)(code(row), row_bytes_, lowest_.data(), step_, out);
  return {out, origin_.size()};
}

void LevelCodes::Prepare(uint32_t row, Query& query) const {
  absl::FixedArray<float, 2048> vector(2 * row_bytes_);
  Prepare(Decode(row, vector.data()), query);
}

HWY_EXPORT(EstimateDots);
void LevelCodes::Estimate(const Query& query, std::span<const uint32_t> rows, float* out) const {
  HWY_DYNAMIC_DISPATCH(EstimateDots)(query, code(0), row_bytes_, rows, out);
}

}  // namespace isotrope::simd
#endif
