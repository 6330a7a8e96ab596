#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/matrix.h"
#include "lib/base/task.h"

namespace isotrope {

// The cosines of many pairs, kept to within 2e-5. Real tails are far heavier than a Gaussian's, so
// quantiles and shares have to be measured. Immutable.
class PairDistribution {
 public:
  // Every pair of distinct unit rows. Pairs with the same group, other than 0, are skipped;
  // `groups` may be empty. FailedPrecondition: no pair is left.
  static absl::StatusOr<PairDistribution> Within(const Matrix& rows,
                                                 std::span<const uint32_t> groups, Task& task);
  // Every unit row of `a` against every unit row of `b`.
  static absl::StatusOr<PairDistribution> Between(const Matrix& a, const Matrix& b, Task& task);

  uint64_t pairs() const { return below_.back(); }
  double mean() const { return mean_; }
  double stddev() const { return stddev_; }

  // The cosine that a share `probability` of the pairs is below.
  double Quantile(double probability) const;
  // The lowest cosine that no pair reaches.
  double AboveAll() const;
  // The share of pairs at or above `cosine`.
  double ShareFrom(double cosine) const;
  // The counts in `bins` equal steps from Quantile(0) to Quantile(1).
  std::vector<uint64_t> Histogram(size_t bins) const;

 private:
  class Tally;

  explicit PairDistribution(std::span<const uint64_t> counts);

  std::vector<uint64_t> below_;  // below_[i]: the pairs in cells before i.
  double mean_ = 0;
  double stddev_ = 0;
};

}  // namespace isotrope
