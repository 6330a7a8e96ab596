#pragma once

#include <vector>

namespace isotrope {

// What one threshold does to two groups of queries. A query is empty when its best z is below it.
struct EmptyShares {
  double z;
  double real;
  double off_topic;
};

// How well a z threshold tells queries that have an answer from those that have none.
class Separation {
 public:
  // The best z of each query. Neither group is empty.
  Separation(std::vector<double> real, std::vector<double> off_topic);

  EmptyShares At(double z) const;

  // Where off_topic - real is greatest (Youden's index), midway between the scores on either side.
  // Of equals, the lowest: an empty answer to a real query is the worse mistake.
  EmptyShares Best() const;

  // Whether Best() is more than two samples of one distribution would show by chance, at the 5%
  // level. Its gap is the one-sided Kolmogorov-Smirnov statistic.
  bool IsSignificant() const;

  // Some dozens of round values, from where no query is empty to where all are.
  std::vector<EmptyShares> Curve() const;

 private:
  std::vector<double> real_;  // All three are sorted.
  std::vector<double> off_topic_;
  std::vector<double> both_;
};

}  // namespace isotrope
