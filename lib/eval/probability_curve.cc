#include "lib/eval/probability_curve.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>
#include <vector>

#include "lib/base/errors.h"
#include "lib/base/hash.h"

namespace isotrope::eval {
namespace {

constexpr size_t kFewestLabelledHits = 50;
constexpr size_t kFewestOfEachClass = 5;
constexpr size_t kFewestLabelledQueries = 10;
constexpr size_t kErrorBins = 10;

absl::StatusOr<v1::ProbabilityCurve> CurveThrough(std::span<const kernel::Event> hits,
                                                  std::optional<double> width) {
  std::set<uint64_t> queries;
  for (const kernel::Event& hit : hits) queries.insert(hit.group);
  if (hits.size() < kFewestLabelledHits || queries.size() < kFewestLabelledQueries) {
    return Unmet("too few labels to fit a probability: there are ", hits.size(), " hits of ",
                 queries.size(), " queries, and it takes at least ", kFewestLabelledHits,
                 " hits and ", kFewestLabelledQueries, " queries");
  }
  const size_t relevant = std::ranges::count(hits, true, &kernel::Event::happened);
  if (const size_t rarer = std::min(relevant, hits.size() - relevant); rarer < kFewestOfEachClass) {
    return Unmet(rarer == 0 ? "the labels have only one class: " : "too few labels of one class: ",
                 relevant, " of the ", hits.size(), " hits are relevant, and it takes ",
                 kFewestOfEachClass, " that are and ", kFewestOfEachClass, " that are not");
  }
  ABSL_ASSIGN_OR_RETURN(const auto fitted,
                        kernel::LogisticCurve::Fit({hits.begin(), hits.end()}, width));

  v1::ProbabilityCurve curve;
  curve.set_queries(queries.size());
  curve.set_hits(hits.size());
  curve.set_relevant(relevant);
  for (const auto& [z, probability, low, high] : fitted.points) {
    v1::ProbabilityPoint& point = *curve.add_points();
    point.set_z(z);
    point.set_probability(probability);
    point.set_low(low);
    point.set_high(high);
  }
  for (const auto& [z, count, happened] : fitted.bins) {
    v1::ObservedShare& observed = *curve.add_observed();
    observed.set_z(z);
    observed.set_share(static_cast<double>(happened) / static_cast<double>(count));
    observed.set_hits(count);
  }
  return curve;
}

absl::StatusOr<double> CrossValidatedError(std::span<const kernel::Event> hits,
                                           std::optional<double> width) {
  std::array<std::vector<kernel::Event>, 2> halves;
  for (const kernel::Event& hit : hits) halves[Mix(hit.group) % 2].push_back(hit);
  std::array<double, kErrorBins> excess{};
  for (size_t half = 0; half < 2; ++half) {
    ABSL_ASSIGN_OR_RETURN(const v1::ProbabilityCurve curve, CurveThrough(halves[1 - half], width));
    for (const kernel::Event& hit : halves[half]) {
      const double probability = ProbabilityAt(curve, hit.score);
      const auto bin = static_cast<size_t>(probability * kErrorBins);
      excess[std::min(bin, kErrorBins - 1)] += probability - hit.happened;
    }
  }
  double error = 0;
  for (const double sum : excess) error += std::abs(sum) / static_cast<double>(hits.size());
  return error;
}

}  // namespace

absl::StatusOr<v1::ProbabilityCurve> FitProbabilityCurve(std::span<const kernel::Event> hits,
                                                         std::optional<double> width) {
  ABSL_ASSIGN_OR_RETURN(v1::ProbabilityCurve curve, CurveThrough(hits, width));
  if (const absl::StatusOr<double> error = CrossValidatedError(hits, width); error.ok()) {
    curve.set_calibration_error(*error);
  }
  return curve;
}

double ProbabilityAt(const v1::ProbabilityCurve& curve, double z) {
  const auto& points = curve.points();
  const auto above = std::ranges::upper_bound(points, z, {}, &v1::ProbabilityPoint::z);
  if (above == points.begin()) return above->probability();
  const auto below = above - 1;
  if (above == points.end()) return below->probability();
  return std::lerp(below->probability(), above->probability(),
                   (z - below->z()) / (above->z() - below->z()));
}

double ZReaching(const v1::ProbabilityCurve& curve, double probability) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto& points = curve.points();
  const auto reaching =
      std::ranges::lower_bound(points, probability, {}, &v1::ProbabilityPoint::probability);
  if (reaching == points.begin()) return -kInfinity;
  if (reaching == points.end()) return kInfinity;
  // By bisection, so that a hit's own probability works as a threshold that keeps it.
  double low = (reaching - 1)->z();
  double high = reaching->z();
  for (int step = 0; step < 64; ++step) {
    const double middle = (low + high) / 2;
    (ProbabilityAt(curve, middle) >= probability ? high : low) = middle;
  }
  return high;
}

}  // namespace isotrope::eval
