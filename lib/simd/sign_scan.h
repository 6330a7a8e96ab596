// Dot products between a float query and vectors of signs, by table look-up in registers.
// Every dimension here is a multiple of 64.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hwy/aligned_allocator.h"

namespace isotrope::simd {

// Writes one bit for each value, set where it is positive, and replaces the value by +1 or -1.
// Returns the sum of their sizes.
float TakeSigns(std::span<float> values, uint8_t* bits);

// For every four dimensions of a query, its dot product with each of the 16 patterns of signs.
// Entries have 4 bits, so sixteen look-ups add up in a byte before they must be widened.
//
//   query . signs  =  step * (sum of the entries that the signs pick) + bias  +-  noise
struct SignTables {
  explicit SignTables(std::span<const float> query);

  hwy::AlignedVector<uint8_t> entries;
  float step;
  float bias;
  float noise;  // The standard deviation of the rounding.
};

// Rows of sign bits, each with a factor and an offset. They lie in blocks of as many rows as a
// register has bytes, so the layout belongs to this CPU and is never stored.
class SignBlocks {
 public:
  // Room for `capacity` rows, the first of which are copied from `prefix` if it is given.
  SignBlocks(size_t dimension, size_t capacity, const SignBlocks* prefix = nullptr);

  // The rows in a block.
  static size_t Width();

  void Append(const uint8_t* bits, float factor, float offset);

  // Gives back what Append() took.
  void Read(size_t slot, uint8_t* bits, float& factor, float& offset) const;

  size_t size() const { return size_; }
  size_t bytes() const { return bytes_.size(); }

  // One query's part in a scan. A row's value is base + offset + factor * (step * sum + bias).
  struct Probe {
    const SignTables* tables;
    float bias;
    float base;
    float bar;
    // The rows whose value reaches `bar`, in order, and their values. Each needs room for the rows
    // scanned, rounded up to a block, plus 16.
    uint32_t* slots;
    float* values;
    size_t found;
  };

  static constexpr size_t kMostProbes = 4;  // As many as have room in sixteen registers.

  // Scans the rows in [begin, end), where `begin` starts a block. The probes share one pass.
  void Scan(size_t begin, size_t end, std::span<Probe> probes) const;

 private:
  size_t code_bytes_;
  size_t size_ = 0;
  hwy::AlignedVector<uint8_t> bytes_;  // For each block: [code byte][row], factors, offsets.
};

}  // namespace isotrope::simd
