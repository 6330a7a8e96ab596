// Whether two samples come from one distribution, by the maximum mean discrepancy (Gretton and
// others, 2012): the distance between the means of their kernel features.
//
// Rows are summed into blocks first, and the test permutes blocks. So it takes one pass over the
// rows, and rows that depend on each other do no harm as long as they share a block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/kernel/features.h"

namespace isotrope::kernel {

// On each side. Fewer have too few permutations, and more add no power.
inline constexpr size_t kFewestBlocks = 8;
inline constexpr size_t kMostBlocks = 128;

// The summed features of some rows.
struct Block {
  void Add(size_t more, std::span<const float> features);

  size_t rows = 0;
  std::vector<float> sum;
};

// Deals the groups at random into `count` blocks of about equal size, and sums the features of the
// unit vectors. `groups` has a hash for each vector, and at least `count` distinct ones.
absl::StatusOr<std::vector<Block>> SumInBlocks(const FourierFeatures& features,
                                               std::span<const VectorRef> vectors,
                                               std::span<const uint64_t> groups, size_t count,
                                               Task& task);

// The Gaussian kernel's usual width for these vectors at unit length.
double MedianWidth(std::span<const VectorRef> vectors, size_t dimension);

struct Discrepancy {
  // Each side has at least kFewestBlocks, and none is empty.
  static Discrepancy Between(std::vector<Block> reference, std::vector<Block> changed);

  // The witness function at each unit vector, scaled so that its mean is 0 on the reference and 1
  // on the changed side.
  absl::StatusOr<std::vector<float>> Witness(const FourierFeatures& features,
                                             std::span<const VectorRef> vectors, Task& task) const;

  double squared = 0;  // Unbiased, so it can be negative.
  double effect = 0;   // Its root, over the standard deviation of the reference's features.
  double p_value = 1;  // From 999 permutations.
  std::vector<float> reference_mean;
  std::vector<float> difference;  // From that to the other side's.
};

}  // namespace isotrope::kernel
