#include "lib/linalg/shrinkage.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace isotrope {
namespace {

// Without a cap, one rogue dimension (GPT-2 has them) sets the mean, and shrinking toward that
// mean flattens every other axis.
constexpr double kCapOverMedian = 30;

double MedianOfNonZero(const Spectrum& spectrum) {
  std::vector<double> sorted = spectrum.variances;
  std::ranges::sort(sorted, std::greater());
  return (sorted[(spectrum.rank - 1) / 2] + sorted[spectrum.rank / 2]) / 2;
}

// Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero, 2010), for large dimensions.
double OasIntensity(double trace, double trace_of_square, double dimension, double rows) {
  const double spread = trace_of_square - trace * trace / dimension;
  if (spread <= 0) return 1;  // Already a scaled identity.
  const double intensity = std::min(1.0, (trace_of_square + trace * trace) / ((rows + 1) * spread));
  // Four digits are more than the estimate is good for, and a spec that prints them is exact.
  const double scale = std::pow(10.0, 3 - std::floor(std::log10(intensity)));
  return std::round(intensity * scale) / scale;
}

}  // namespace

RegularisedVariances Regularise(const Spectrum& spectrum, const Regularisation& options) {
  const double cap = kCapOverMedian * MedianOfNonZero(spectrum);
  double trace = 0;
  double trace_of_square = 0;
  for (const double variance : spectrum.variances) {
    const double capped = std::min(variance, cap);
    trace += capped;
    trace_of_square += capped * capped;
  }
  const auto dimension = static_cast<double>(spectrum.dimension());
  const double mean = trace / dimension;
  const double shrinkage = options.shrinkage.value_or(
      OasIntensity(trace, trace_of_square, dimension, static_cast<double>(spectrum.rows)));

  RegularisedVariances result{spectrum.variances, shrinkage};
  for (double& variance : result.variances) {
    variance = std::max((1 - shrinkage) * variance + shrinkage * mean + options.ridge,
                        options.floor * mean);
  }
  return result;
}

}  // namespace isotrope
