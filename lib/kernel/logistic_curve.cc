#include "lib/kernel/logistic_curve.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "lib/base/errors.h"
#include "lib/kernel/features.h"
#include "lib/kernel/regression.h"

namespace isotrope::kernel {
namespace {

constexpr size_t kBinsAcross = 40;
constexpr Eigen::Index kCurvePoints = 101;
constexpr int kNewtonSteps = 8;
constexpr double kMostLogOdds = 12;
// The prior variance of the line's height, and of its rise over one standard deviation of scores.
constexpr double kLineVariance = 25;
constexpr double kBandStddevs = 1.96;

double Sigmoid(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

// A bin ends at its share of the events or of the range, so sparse tails keep their detail.
std::vector<LogisticCurve::Bin> BinsOf(std::span<const Event> sorted) {
  const double span = (sorted.back().score - sorted.front().score) / kBinsAcross;
  const size_t most = sorted.size() / kBinsAcross + 1;
  std::vector<LogisticCurve::Bin> bins;
  double start = 0;
  for (const Event& event : sorted) {
    if (bins.empty() || bins.back().events == most || event.score - start > span) {
      bins.emplace_back();
      start = event.score;
    }
    LogisticCurve::Bin& bin = bins.back();
    bin.score += (event.score - bin.score) / static_cast<double>(++bin.events);
    bin.happened += event.happened;
  }
  return bins;
}

// The bins' counts, and the present estimate of their log-odds.
struct Counts {
  explicit Counts(std::span<const LogisticCurve::Bin> bins)
      : scores(bins.size()), events(bins.size()), happened(bins.size()) {
    for (Eigen::Index i = 0; const LogisticCurve::Bin& bin : bins) {
      scores[i] = bin.score;
      events[i] = static_cast<double>(bin.events);
      happened[i++] = static_cast<double>(bin.happened);
    }
    mean = (events * scores).sum() / events.sum();
    stddev = std::sqrt((events * (scores - mean).square()).sum() / events.sum());
    log_odds = ((happened + 0.5) / (events - happened + 0.5)).log();
  }

  Points Standardised(const Eigen::ArrayXd& raw) const { return (raw - mean).matrix() / stddev; }
  Eigen::ArrayXd Probabilities() const { return log_odds.unaryExpr(&Sigmoid); }

  // The weighted regression that is one step of Newton's method from here.
  Observations Linearised() const {
    const Eigen::ArrayXd p = Probabilities();
    const Eigen::ArrayXd weights = events * p * (1 - p);
    return {Standardised(scores), log_odds + (happened - events * p) / weights, weights};
  }

  Eigen::ArrayXd scores;
  Eigen::ArrayXd events;
  Eigen::ArrayXd happened;
  Eigen::ArrayXd log_odds;
  double mean;
  double stddev;
};

absl::StatusOr<Prior> Converge(Counts& counts, const PriorBounds& bounds) {
  ABSL_ASSIGN_OR_RETURN(const Prior prior, MostLikelyPrior(counts.Linearised(), bounds));
  for (int step = 0; step < kNewtonSteps; ++step) {
    const Observations seen = counts.Linearised();
    ABSL_ASSIGN_OR_RETURN(const Regression fit, Regression::Fit(seen, prior));
    // A full step can overshoot where a bin is far from the curve.
    counts.log_odds += (fit.At(seen.points).mean.array() - counts.log_odds).max(-2).min(2);
    counts.log_odds = counts.log_odds.max(-kMostLogOdds).min(kMostLogOdds);
  }
  return prior;
}

// The likelihood prefers a straight line until the events prove a bend, and a band under that prior
// would claim that there is none. So the band allows for one of half a unit of log-odds.
absl::StatusOr<Prediction> WithCautiousVariance(const Observations& seen, Prior prior,
                                                const Points& at) {
  ABSL_ASSIGN_OR_RETURN(const Regression likeliest, Regression::Fit(seen, prior));
  prior.amplitude = std::max(prior.amplitude, 0.25);
  ABSL_ASSIGN_OR_RETURN(prior.kernel, Kernel::Gaussian(std::min(prior.kernel.width(), 1.0)));
  ABSL_ASSIGN_OR_RETURN(const Regression cautious, Regression::Fit(seen, prior));
  return Prediction{likeliest.At(at).mean, cautious.At(at).variance};
}

// How many events carry one independent event's information, given that groups err together.
double DesignEffect(std::span<const Event> sorted, const Counts& counts) {
  std::map<uint64_t, double> by_group;
  double apart = 0;
  const Eigen::ArrayXd p = counts.Probabilities();
  auto event = sorted.begin();
  for (Eigen::Index bin = 0; bin < p.size(); ++bin) {
    for (const auto end = event + std::lround(counts.events[bin]); event != end; ++event) {
      const double residual = event->happened - p[bin];
      by_group[event->group] += residual;
      apart += residual * residual;
    }
  }
  double together = 0;
  for (const auto& [group, residual] : by_group) together += residual * residual;
  return std::max(1.0, together / apart);
}

// The rising sequence nearest to the means, by pooling adjacent violators.
std::vector<double> Rising(const Prediction& prediction) {
  struct Run {
    double mean;
    double weight;
    size_t length;
  };
  std::vector<Run> runs;
  for (Eigen::Index i = 0; i < prediction.mean.size(); ++i) {
    Run run{prediction.mean[i], 1 / (prediction.variance[i] + 1e-12), 1};
    for (; !runs.empty() && runs.back().mean > run.mean; runs.pop_back()) {
      const Run& last = runs.back();
      run = {std::lerp(run.mean, last.mean, last.weight / (last.weight + run.weight)),
             last.weight + run.weight, last.length + run.length};
    }
    runs.push_back(run);
  }
  std::vector<double> rising;
  for (const Run& run : runs) rising.insert(rising.end(), run.length, run.mean);
  return rising;
}

std::vector<LogisticCurve::Point> PointsOf(const Eigen::ArrayXd& scores, const Prediction& fitted) {
  std::vector<LogisticCurve::Point> points;
  for (Eigen::Index i = 0; const double log_odds : Rising(fitted)) {
    const double margin = kBandStddevs * std::sqrt(fitted.variance[i]);
    points.push_back(
        {scores[i++], Sigmoid(log_odds), Sigmoid(log_odds - margin), Sigmoid(log_odds + margin)});
  }
  return points;
}

}  // namespace

absl::StatusOr<LogisticCurve> LogisticCurve::Fit(std::vector<Event> events,
                                                 std::optional<double> width) {
  if (width) {
    ABSL_RETURN_IF_ERROR(CheckWidth(*width));
  }
  std::ranges::stable_sort(events, {}, &Event::score);
  if (events.empty() || events.back().score - events.front().score < 1e-6) {
    return Unmet("every label has the same score, so there is no curve to fit");
  }
  LogisticCurve curve{.bins = BinsOf(events)};
  Counts counts(curve.bins);
  PriorBounds bounds{.least_noise = 1, .trend = kLineVariance};
  if (width) bounds.width = std::clamp(*width / counts.stddev, 1e-4, 1e4);
  ABSL_RETURN_IF_ERROR(Converge(counts, bounds).status());
  bounds.least_noise = DesignEffect(events, counts);
  ABSL_ASSIGN_OR_RETURN(const Prior prior, Converge(counts, bounds));

  // Even steps, and the bins' own scores, so that one far label cannot thin out the points.
  const Eigen::ArrayXd steps =
      Eigen::ArrayXd::LinSpaced(kCurvePoints, events.front().score, events.back().score);
  std::vector<double> places(steps.begin(), steps.end());
  for (const auto& bin : curve.bins) places.push_back(bin.score);
  std::ranges::sort(places);
  places.erase(std::ranges::unique(places, [](double a, double b) { return b - a < 1e-9; }).begin(),
               places.end());
  const Eigen::ArrayXd scores = Eigen::Map<Eigen::ArrayXd>(places.data(), std::ssize(places));
  ABSL_ASSIGN_OR_RETURN(const Prediction fitted, WithCautiousVariance(counts.Linearised(), prior,
                                                                      counts.Standardised(scores)));
  curve.points = PointsOf(scores, fitted);
  return curve;
}

}  // namespace isotrope::kernel
