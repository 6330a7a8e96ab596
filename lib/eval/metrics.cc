#include "lib/eval/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace isotrope::eval {
namespace {

constexpr size_t kJackknifeGroups = 50;

double DiscountedGain(std::span<const int> grades) {
  double gain = 0;
  for (size_t i = 0; i < grades.size(); ++i) gain += grades[i] / std::log2(i + 2);
  return gain;
}

// `grades` are those of at most `k` hits.
double ScoreGrades(v1::Metric metric, size_t k, std::span<const int> grades,
                   std::span<const int> ideal) {
  double found = 0;
  double precisions = 0;
  double first_rank = 0;
  for (double rank = 1; const int grade : grades) {
    if (grade > 0) precisions += ++found / rank;
    if (grade > 0 && found == 1) first_rank = rank;
    ++rank;
  }
  if (found == 0) return 0;
  switch (metric) {
    case v1::METRIC_RECALL:
      return found / static_cast<double>(ideal.size());
    case v1::METRIC_PRECISION:
      return found / static_cast<double>(k);
    case v1::METRIC_MRR:
      return 1 / first_rank;
    case v1::METRIC_MAP:
      return precisions / static_cast<double>(ideal.size());
    case v1::METRIC_TOP1:
      return first_rank == 1 ? 1 : 0;
    default:
      return DiscountedGain(grades) / DiscountedGain(ideal.first(std::min(k, ideal.size())));
  }
}

// Equal values share the mean of their ranks, and the ranks' mean is zero.
std::vector<double> CentredRanks(std::vector<double> values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    value = static_cast<double>((first - sorted.begin()) - (sorted.end() - last)) / 2;
  }
  return values;
}

// Zero where either side is constant.
double Spearman(std::span<const Pair> pairs, std::span<const double> cosines,
                absl::FunctionRef<bool(size_t)> included) {
  std::vector<double> a;
  std::vector<double> b;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (!included(i)) continue;
    a.push_back(pairs[i].score);
    b.push_back(cosines[i]);
  }
  a = CentredRanks(std::move(a));
  b = CentredRanks(std::move(b));
  const auto dot = [](const auto& x, const auto& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const double scale = std::sqrt(dot(a, a) * dot(b, b));
  return scale > 0 ? dot(a, b) / scale : 0;
}

}  // namespace

double Mean(std::span<const double> values) {
  if (values.empty()) return 0;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Values ScoreRankings(v1::Metric metric, size_t k, std::span<const Query> queries,
                     const Rankings& rankings) {
  Values values;
  for (size_t q = 0; q < queries.size(); ++q) {
    const Answers& answers = *queries[q].answers;
    std::vector<int> grades;
    for (const Hit& hit : rankings[q].hits() | std::views::take(k)) {
      grades.push_back(answers.GradeOf(hit.document));
    }
    values.push_back(ScoreGrades(metric, k, grades, answers.ideal));
  }
  return values;
}

Values ScorePairs(std::span<const Pair> pairs, std::span<const double> cosines) {
  const size_t groups = std::min(kJackknifeGroups, pairs.size());
  Values values;
  for (size_t group = 0; group < groups; ++group) {
    values.push_back(Spearman(pairs, cosines, [&](size_t i) { return i % groups != group; }));
  }
  // Centred on the whole set's figure, so that their mean is the one that SciPy gives.
  const double whole = Spearman(pairs, cosines, [](size_t) { return true; });
  const double mean = Mean(values);
  for (double& value : values) value = whole + static_cast<double>(groups - 1) * (mean - value);
  return values;
}

}  // namespace isotrope::eval
