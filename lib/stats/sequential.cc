#include "lib/stats/sequential.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace isotrope {
namespace {

// Below this a mean is too far from normal.
constexpr int kFewestCohorts = 30;

// The size of difference that the test finds soonest. Any other is found too, a little later.
constexpr double kTypicalDifference = 0.05;

}  // namespace

double CohortMean::count() const { return std::reduce(counts_.begin(), counts_.end()); }

double CohortMean::mean() const {
  return count() == 0 ? 0 : std::min(1.0, std::reduce(sums_.begin(), sums_.end()) / count());
}

std::optional<double> CohortMean::Variance() const {
  const double cohorts = std::ranges::count_if(counts_, [](double count) { return count > 0; });
  if (cohorts < kFewestCohorts) return std::nullopt;
  // The delta method for a ratio of sums, plus one cohort's worth of the greatest possible error:
  // without it, an outcome that has not been seen yet would look certain never to happen.
  const double centre = mean();
  double squares = std::pow(count() / cohorts, 2);
  for (size_t i = 0; i < kCohorts; ++i) squares += std::pow(sums_[i] - centre * counts_[i], 2);
  return squares / std::pow(count(), 2) * cohorts / (cohorts - 1);
}

std::optional<AnytimeInterval> CompareAnytime(const CohortMean& a, const CohortMean& b,
                                              double alpha) {
  const std::optional<double> of_a = a.Variance();
  const std::optional<double> of_b = b.Variance();
  if (!of_a || !of_b) return std::nullopt;
  const double variance = *of_a + *of_b;
  const double prior = kTypicalDifference * kTypicalDifference;
  const double radius = std::sqrt(variance * (variance + prior) / prior *
                                  std::log((variance + prior) / (variance * alpha * alpha)));
  const double estimate = a.mean() - b.mean();
  return AnytimeInterval{estimate, std::max(-1.0, estimate - radius),
                         std::min(1.0, estimate + radius)};
}

}  // namespace isotrope
