#include "lib/simd/sign_scan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/sign_scan.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which compiles this file once for each target.
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace isotrope::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::CappedTag<uint8_t, 64>;
using Shorts = hn::Repartition<uint16_t, Bytes>;
using Ints = hn::Repartition<int32_t, Bytes>;
using Floats = hn::Repartition<float, Bytes>;
using Probe = SignBlocks::Probe;
constexpr size_t kWidth = hn::MaxLanes(Bytes());
constexpr size_t kFloats = hn::MaxLanes(Floats());

size_t Width() { return kWidth; }

float TakeSigns(std::span<float> values, uint8_t* bits) {
  const Floats d;
  auto sizes = hn::Zero(d);
  for (size_t first = 0; first < values.size(); first += 64) {
    uint64_t word = 0;
    for (size_t i = 0; i < 64; i += kFloats) {
      const auto v = hn::LoadU(d, &values[first + i]);
      const auto positive = hn::Gt(v, hn::Zero(d));
      word |= hn::BitsFromMask(d, positive) << i;
      sizes = hn::Add(sizes, hn::Abs(v));
      hn::StoreU(hn::IfThenElse(positive, hn::Set(d, 1), hn::Set(d, -1)), d, &values[first + i]);
    }
    std::memcpy(bits + first / 8, &word, sizeof(word));
  }
  return hn::ReduceSum(d, sizes);
}

// Returns the step.
float FillTables(std::span<const float> query, uint8_t* entries) {
  const Floats d;
  auto widest = hn::Set(d, 1e-30f);
  for (size_t i = 0; i < query.size(); i += 4 * kFloats) {
    hn::Vec<Floats> a, b, c, e;
    hn::LoadInterleaved4(d, &query[i], a, b, c, e);
    widest = hn::Max(widest, hn::Add(hn::Add(hn::Abs(a), hn::Abs(b)),  //
                                     hn::Add(hn::Abs(c), hn::Abs(e))));
  }
  const float step = hn::ReduceMax(d, widest) / 7.5f;

  for (size_t first = 0; first < 16; first += kFloats) {
    hn::Vec<Floats> signs[4];
    for (int bit = 0; bit < 4; ++bit) {
      const auto set = hn::TestBit(hn::Iota(Ints(), first), hn::Set(Ints(), 1 << bit));
      signs[bit] = hn::IfThenElse(hn::RebindMask(d, set), hn::Set(d, 1 / step),  //
                                  hn::Set(d, -1 / step));
    }
    for (size_t i = 0; i < query.size(); i += 4) {
      auto entry = hn::Set(d, 7.5f);
      for (int bit = 0; bit < 4; ++bit) {
        entry = hn::MulAdd(signs[bit], hn::Set(d, query[i + bit]), entry);
      }
      const hn::Rebind<uint8_t, Floats> narrow;
      const auto level = hn::Min(hn::NearestInt(entry), hn::Set(Ints(), 15));
      hn::StoreU(hn::DemoteTo(narrow, level), narrow, entries + i * 4 + first);
    }
  }
  return step;
}

// Turns one block's sums into values, and keeps those that reach the bar. `all` summed pairs of
// bytes as 16-bit numbers and `odd` their upper bytes alone, which is cheaper than unpacking.
HWY_INLINE void Keep(hn::Vec<Shorts> all, hn::Vec<Shorts> odd, const float* factors, size_t slot,
                     Probe& probe) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> du;
  const auto even = hn::BitCast(du, hn::Sub(all, hn::ShiftLeft<8>(odd)));
  const auto low = hn::Set(du, 0xffff);
  const hn::Vec<decltype(du)> sums[4] = {hn::And(even, low), hn::And(hn::BitCast(du, odd), low),
                                         hn::ShiftRight<16>(even),
                                         hn::ShiftRight<16>(hn::BitCast(du, odd))};
  hn::Vec<Floats> values[4];
  for (size_t v = 0; v < 4; ++v) {
    const auto dot = hn::MulAdd(hn::ConvertTo(d, hn::BitCast(Ints(), sums[v])),
                                hn::Set(d, probe.tables->step), hn::Set(d, probe.bias));
    const auto offset = hn::Load(d, factors + kWidth + v * kFloats);
    values[v] = hn::MulAdd(dot, hn::Load(d, factors + v * kFloats),
                           hn::Add(offset, hn::Set(d, probe.base)));
  }
  const auto bar = hn::Set(d, probe.bar);
  const auto best = hn::Max(hn::Max(values[0], values[1]), hn::Max(values[2], values[3]));
  if (HWY_LIKELY(hn::AllFalse(d, hn::Ge(best, bar)))) return;
  for (size_t v = 0; v < 4; ++v) {
    const auto kept = hn::Ge(values[v], bar);
    hn::CompressStore(hn::Iota(du, slot + v * kFloats), hn::RebindMask(du, kept), du,
                      probe.slots + probe.found);
    probe.found += hn::CompressStore(values[v], kept, d, probe.values + probe.found);
  }
}

template <size_t kProbes>
void ScanBlocks(const uint8_t* block, size_t code_bytes, size_t begin, size_t end, Probe* probes) {
  constexpr size_t kPrefetchAhead = 2048;
  const Bytes d;
  const auto nibble = hn::Set(d, 0x0f);
  const uint8_t* tables[kProbes];
  for (size_t p = 0; p < kProbes; ++p) tables[p] = probes[p].tables->entries.data();

  for (size_t slot = begin; slot < end; slot += kWidth, block += (code_bytes + 8) * kWidth) {
    hn::Vec<Shorts> all[kProbes];
    hn::Vec<Shorts> odd[kProbes];
    for (size_t p = 0; p < kProbes; ++p) all[p] = odd[p] = hn::Zero(Shorts());
    for (size_t first = 0; first < code_bytes; first += 8) {
      for (size_t line = 0; line < 8 * kWidth; line += 64) {
        hwy::Prefetch(block + first * kWidth + kPrefetchAhead + line);
      }
      hn::Vec<Bytes> sums[kProbes];
      for (size_t p = 0; p < kProbes; ++p) sums[p] = hn::Zero(d);
      HWY_UNROLL(8) for (size_t byte = first; byte < first + 8; ++byte) {
        const auto code = hn::Load(d, block + byte * kWidth);
        const auto lower = hn::And(code, nibble);
        const auto upper =
            hn::And(hn::BitCast(d, hn::ShiftRight<4>(hn::BitCast(Shorts(), code))), nibble);
        HWY_UNROLL(4) for (size_t p = 0; p < kProbes; ++p) {
          // The sums cannot overflow. Saturating adds only stop the compiler from regrouping them,
          // which makes it spill registers.
          const uint8_t* table = tables[p] + byte * 32;
          sums[p] = hn::SaturatedAdd(
              sums[p], hn::Add(hn::TableLookupBytes(hn::LoadDup128(d, table), lower),
                               hn::TableLookupBytes(hn::LoadDup128(d, table + 16), upper)));
        }
      }
      for (size_t p = 0; p < kProbes; ++p) {
        const auto pairs = hn::BitCast(Shorts(), sums[p]);
        all[p] = hn::Add(all[p], pairs);
        odd[p] = hn::Add(odd[p], hn::ShiftRight<8>(pairs));
      }
    }
    const auto* factors = reinterpret_cast<const float*>(block + code_bytes * kWidth);
    HWY_UNROLL(4) for (size_t p = 0; p < kProbes; ++p) {
      Keep(all[p], odd[p], factors, slot, probes[p]);
    }
  }
}

void Scan(const uint8_t* blocks, size_t code_bytes, size_t begin, size_t end,
          std::span<Probe> probes) {
  const uint8_t* first = blocks + begin * (code_bytes + 8);
  for (Probe& probe : probes) probe.found = 0;
  constexpr std::array kKernels = {ScanBlocks<1>, ScanBlocks<2>, ScanBlocks<3>, ScanBlocks<4>};
  static_assert(kKernels.size() == SignBlocks::kMostProbes);
  kKernels[probes.size() - 1](first, code_bytes, begin, end, probes.data());
}

}  // namespace isotrope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isotrope::simd {

HWY_EXPORT(TakeSigns);
float TakeSigns(std::span<float> values, uint8_t* bits) {
  return HWY_DYNAMIC_DISPATCH(TakeSigns)(values, bits);
}

HWY_EXPORT(FillTables);
SignTables::SignTables(std::span<const float> query)
    : entries(query.size() * 4), step(HWY_DYNAMIC_DISPATCH(FillTables)(query, entries.data())) {
  const float tables = static_cast<float>(query.size()) / 4;
  bias = -7.5f * step * tables;
  noise = step * std::sqrt(tables / 12);
}

HWY_EXPORT(Width);
size_t SignBlocks::Width() { return HWY_DYNAMIC_DISPATCH(Width)(); }

SignBlocks::SignBlocks(size_t dimension, size_t capacity, const SignBlocks* prefix)
    : code_bytes_(dimension / 8), bytes_(hwy::RoundUpTo(capacity, Width()) * (code_bytes_ + 8)) {
  if (prefix == nullptr) return;
  std::ranges::copy(prefix->bytes_, bytes_.begin());
  size_ = prefix->size_;
}

// Keep() takes a register's bytes apart in strides of four; this puts the rows back in order.
static size_t ColumnOf(size_t lane, size_t width) {
  return lane % (width / 4) * 4 + lane / (width / 4);
}

void SignBlocks::Append(const uint8_t* bits, float factor, float offset) {
  const size_t width = Width();
  const size_t lane = size_ % width;
  uint8_t* block = &bytes_[(size_++ - lane) * (code_bytes_ + 8)];
  const size_t column = ColumnOf(lane, width);
  for (size_t i = 0; i < code_bytes_; ++i) block[i * width + column] = bits[i];

  auto* factors = reinterpret_cast<float*>(block + code_bytes_ * width);
  float* offsets = factors + width;
  if (lane == 0) std::fill_n(offsets, width, -std::numeric_limits<float>::infinity());
  factors[lane] = factor;
  offsets[lane] = offset;
}

void SignBlocks::Read(size_t slot, uint8_t* bits, float& factor, float& offset) const {
  const size_t width = Width();
  const size_t lane = slot % width;
  const uint8_t* block = &bytes_[(slot - lane) * (code_bytes_ + 8)];
  const size_t column = ColumnOf(lane, width);
  for (size_t i = 0; i < code_bytes_; ++i) bits[i] = block[i * width + column];
  const auto* factors = reinterpret_cast<const float*>(block + code_bytes_ * width);
  factor = factors[lane];
  offset = factors[width + lane];
}

HWY_EXPORT(Scan);
void SignBlocks::Scan(size_t begin, size_t end, std::span<Probe> probes) const {
  HWY_DYNAMIC_DISPATCH(Scan)(bytes_.data(), code_bytes_, begin, end, probes);
}

}  // namespace isotrope::simd
#endif
