#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/base/matrix.h"
#include "lib/index/sign_code.h"
#include "lib/simd/sign_scan.h"

namespace isotrope {

// Finds the partitions near a vector. Comparing it with thousands of centres in full would cost
// more than scanning the partitions, so the centres are themselves scanned by their sign bits.
// Immutable.
class Router {
 public:
  struct Stop {
    uint32_t partition;
    float dot;        // With the centre.
    float closeness;  // The cosine with it.
  };

  // `centres` are in the rotated space.
  explicit Router(Matrix centres);

  // The partitions within `reach` of the closest, in order of number. Reach is a drop in cosine,
  // as a share of the query's drop from 1 to a typical centre. A fixed number of partitions would
  // suit only one kind of query; this takes few where one centre stands out, and many where none
  // does. `further` is a plain drop in cosine on top.
  std::vector<Stop> Near(const CodedQuery& query, float reach, float further = 0) const;
  static const Stop& Closest(std::span<const Stop> stops);

  Stop At(uint32_t partition, const CodedQuery& query) const;

  size_t size() const { return centres_.rows(); }
  std::span<const float> centre(size_t partition) const { return centres_[partition]; }
  float squared_length(size_t partition) const { return squared_lengths_[partition]; }
  // The mean of the centres, which all codes and tables are relative to.
  std::span<const float> origin() const { return origin_; }

 private:
  Matrix centres_;
  std::vector<float> squared_lengths_;
  std::vector<float> inverse_lengths_;
  std::vector<float> origin_;
  simd::SignBlocks directions_;
};

}  // namespace isotrope
