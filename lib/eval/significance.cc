#include "lib/eval/significance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "unsupported/Eigen/SpecialFunctions"

namespace isotrope::eval {
namespace {

// A handful of small changes says little about the large ones that a set may have missed.
constexpr int kFewestChanges = 10;

// The chance that Student's t is further from zero than `t`.
double StudentTails(double t, double degrees) {
  return Eigen::numext::betainc(degrees / 2, 0.5, degrees / (degrees + t * t));
}

double StudentCriticalValue(double tails, double degrees) {
  double low = 0;
  double high = 1e9;
  for (int step = 0; step < 80; ++step) {
    const double middle = (low + high) / 2;
    (StudentTails(middle, degrees) > tails ? low : high) = middle;
  }
  return high;
}

v1::PairedDifference PairedTest(const Values& reference, const Values& variant, double level) {
  Values changes(reference.size());
  std::ranges::transform(variant, reference, changes.begin(), std::minus());
  const auto n = static_cast<double>(changes.size());
  const double mean = Mean(changes);
  double squares = 0;
  for (const double change : changes) squares += (change - mean) * (change - mean);

  v1::PairedDifference difference;
  // The share of queries that could differ, and not have been drawn.
  const double unseen = 1 - std::pow(level / 2, 1 / n);
  double margin = 0;
  if (squares > 1e-20) {
    const double error = std::sqrt(squares / (n - 1) / n);
    difference.set_p_value(StudentTails(mean / error, n - 1));
    margin = error * StudentCriticalValue(level, n - 1);
    const auto changed = std::ranges::count_if(changes, [](double change) { return change != 0; });
    if (changed < kFewestChanges) margin = std::max(margin, unseen);
  } else {
    // Every query changed alike, so t would claim certainty even from two of them. Take the sign
    // test.
    difference.set_p_value(mean == 0 ? 1 : std::exp2(1 - n));
    margin = (1 + std::abs(mean)) * unseen;
  }
  difference.set_mean(mean);
  difference.set_low(mean - margin);
  difference.set_high(mean + margin);
  return difference;
}

}  // namespace

std::vector<v1::PairedDifference> Compare(v1::Metric metric, const Values& reference,
                                          std::span<const Values> variants, double confidence) {
  const auto count = static_cast<double>(variants.size());
  std::vector<v1::PairedDifference> differences;
  for (const Values& variant : variants) {
    differences.push_back(PairedTest(reference, variant, (1 - confidence) / count));
    differences.back().set_metric(metric);
  }

  std::vector<size_t> order(variants.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return differences[i].p_value(); });
  double corrected = 0;
  for (double remaining = count; const size_t i : order) {
    corrected = std::clamp(differences[i].p_value() * remaining--, corrected, 1.0);
    differences[i].set_p_value(corrected);
  }
  return differences;
}

v1::Verdict Judge(const v1::PairedDifference& difference, double max_loss) {
  if (difference.low() > -max_loss) return v1::VERDICT_PASS;
  return difference.high() < 0 ? v1::VERDICT_FAIL : v1::VERDICT_INCONCLUSIVE;
}

}  // namespace isotrope::eval
