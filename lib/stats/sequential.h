// Comparing two means while the data still arrives.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

namespace isotrope {

// One caller's queries are alike, so they are not separate evidence. Callers hash to cohorts, which
// are independent, and the error of a mean is taken from how its cohorts differ. That needs no
// memory of the callers, however many there are.
inline constexpr size_t kCohorts = 256;

// Observations in [0, 1], summed by cohort.
class CohortMean {
 public:
  void Add(size_t cohort, double sum, double count) {
    sums_[cohort] += sum;
    counts_[cohort] += count;
  }

  double count() const;
  // Zero without observations.
  double mean() const;
  // The squared standard error of the mean. Absent while too few cohorts have observations.
  std::optional<double> Variance() const;

 private:
  std::array<double, kCohorts> sums_{};
  std::array<double, kCohorts> counts_{};
};

struct AnytimeInterval {
  double estimate;
  double low;
  double high;
};

// An interval for a's mean minus b's, such that the chance of it ever missing the truth, over any
// number of looks, is at most about `alpha`. It inverts the mixture sequential probability ratio
// test (Robbins, 1970), and is about half as wide again as an interval for one planned look.
std::optional<AnytimeInterval> CompareAnytime(const CohortMean& a, const CohortMean& b,
                                              double alpha);

}  // namespace isotrope
