#include "lib/stats/baseline.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace isotrope {
namespace {

// Cosines are float32 and good to about 1e-6, so a smaller spread is not a unit to measure in.
constexpr double kLeastStddev = 1e-6;

Baseline FromSums(int64_t pairs, double sum, double sum_of_squares) {
  if (pairs <= 0) return {};
  const double mean = sum / static_cast<double>(pairs);
  const double variance = sum_of_squares / static_cast<double>(pairs) - mean * mean;
  const bool spread = pairs > 1 && variance > kLeastStddev * kLeastStddev;
  return {static_cast<uint64_t>(pairs), std::clamp(mean, -1.0, 1.0),
          spread ? std::sqrt(variance) : 0};
}

}  // namespace

Baseline Baseline::Within(const Moments& rows) {
  // The sums run over ordered pairs, and include each unit row's cosine of 1 with itself.
  const double self = rows.Trace();
  return FromSums(rows.count() * (rows.count() - 1) / 2, (rows.SumOfDots(rows) - self) / 2,
                  (rows.SumOfSquaredDots(rows) - self) / 2);
}

Baseline Baseline::Between(const Moments& a, const Moments& b) {
  return FromSums(a.count() * b.count(), a.SumOfDots(b), a.SumOfSquaredDots(b));
}

Baseline Baseline::OfQuery(std::span<const float> query, const Moments& rows, bool is_a_row) {
  const std::vector<double> q(query.begin(), query.end());
  const double squared_length = std::inner_product(q.begin(), q.end(), q.begin(), 0.0);
  const int self = is_a_row ? 1 : 0;
  return FromSums(rows.count() - self, rows.SumOfDots(q) / std::sqrt(squared_length) - self,
                  rows.SumOfSquaredDots(q) / squared_length - self);
}

}  // namespace isotrope
