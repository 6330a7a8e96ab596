#include "lib/stats/diagnosis.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "lib/linalg/spectrum.h"

namespace isotrope {
namespace {

// The mean counts as a cause once it alone lifts unrelated pairs to this cosine.
constexpr double kLargeMeanCosine = 0.1;

// Axes count as a cause once they leave less than this share of the directions in effective use,
// which widens the spread of random cosines by a factor of about 1.7.
constexpr double kFewDirectionsShare = 1.0 / 3;

// Lengths are uneven once their standard deviation is half of their mean.
constexpr double kUnevenLengthVariance = 0.25;

// An axis stands out when it has this many times an even share of the variance.
constexpr double kWideAxis = 3;

double SquaredNorm(const std::vector<double>& v) {
  return std::inner_product(v.begin(), v.end(), v.begin(), 0.0);
}

}  // namespace

absl::StatusOr<Diagnosis> Diagnosis::Of(const Moments& moments) {
  ABSL_ASSIGN_OR_RETURN(const Spectrum spectrum, Spectrum::OfEigenvalues(moments));
  const auto n = static_cast<double>(spectrum.rows);
  const auto d = static_cast<double>(spectrum.dimension());
  const double total = std::reduce(spectrum.variances.begin(), spectrum.variances.end());
  Diagnosis diagnosis{.rows = spectrum.rows,
                      .mean_vector_norm = std::sqrt(SquaredNorm(spectrum.mean)),
                      .average_norm = moments.length_sum() / n,
                      .eigenvalues = spectrum.variances,
                      .participation_ratio = total * total / SquaredNorm(spectrum.variances),
                      .rank = spectrum.rank};
  double explained = 0;
  for (const double variance : spectrum.variances) {
    explained += variance;
    diagnosis.cumulative_explained_variance.push_back(std::min(1.0, explained / total));
  }

  diagnosis.uneven_lengths =
      moments.Trace() / n > (1 + kUnevenLengthVariance) * std::pow(diagnosis.average_norm, 2);

  // Few rows show a mean and uneven axes by chance alone, so both tests allow for that: a sample
  // of an isotropic cloud has a squared mean of total / n, and uses d n / (d + n) directions.
  const double excess_mean = SquaredNorm(spectrum.mean) - total / n;
  diagnosis.large_mean = excess_mean > kLargeMeanCosine * moments.Trace() / n;
  const double even_directions = d * (n - 1) / (d + n - 1);
  if (diagnosis.participation_ratio < kFewDirectionsShare * even_directions) {
    diagnosis.dominant_axes = std::ranges::count_if(
        spectrum.variances, [&](double v) { return v > kWideAxis * total / even_directions; });
  }
  return diagnosis;
}

std::string Diagnosis::Reading() const {
  const double mean_share = mean_vector_norm / average_norm;
  std::string text =
      absl::StrFormat("The mean is %.0f%% as long as the average vector, ", 100 * mean_share);
  text += large_mean ? absl::StrFormat("which alone lifts unrelated pairs to a cosine near %.2f. ",
                                       mean_share * mean_share)
                     : "too little to crowd the scores. ";
  if (dominant_axes > 0) {
    absl::StrAppendFormat(
        &text, "The top %s %.0f%% of the variance, and only ",
        dominant_axes == 1 ? "axis holds" : absl::StrFormat("%d axes hold", dominant_axes),
        100 * cumulative_explained_variance[dominant_axes - 1]);
  } else {
    text += "No few axes dominate: ";
  }
  absl::StrAppendFormat(&text, "%.0f of %d directions are in effective use. ", participation_ratio,
                        eigenvalues.size());
  if (dominant_axes > 0) {
    text +=
        "Try abtt or zca, and check retrieval before promoting: wide axes can be noise or "
        "meaning, and whitening flattens both.";
  } else {
    text += large_mean ? "Try center first." : "A transform has little to repair.";
  }
  if (rows <= eigenvalues.size()) {
    absl::StrAppendFormat(&text, " With only %d records the spectrum is a rough guess.", rows);
  }
  return text;
}

}  // namespace isotrope
