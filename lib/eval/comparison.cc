#include "lib/eval/comparison.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/status/status_macros.h"
#include "lib/eval/exact.h"
#include "lib/eval/significance.h"

namespace isotrope::eval {
namespace {

constexpr size_t kChangesShown = 5;

// The index rounds its cosines in another order.
constexpr float kCosineTolerance = 2e-6f;

// The fields of Figures have the numbers of their metrics.
void SetFigure(v1::Metric metric, double value, v1::Figures& figures) {
  const auto* field = v1::Figures::descriptor()->FindFieldByNumber(metric);
  v1::Figures::GetReflection()->SetDouble(&figures, field, value);
}

// The share of the hits of `wanted` for which `found` has one that `matches`.
double ShareFound(const Rankings& wanted, const Rankings& found, const auto& matches) {
  double total = 0;
  double shared = 0;
  for (size_t q = 0; q < wanted.size(); ++q) {
    total += static_cast<double>(wanted[q].hits().size());
    for (const Hit& hit : found[q].hits()) shared += matches(wanted[q], hit);
  }
  return total > 0 ? shared / total : 1;
}

// By name, since the two may be of different collections.
double Overlap(const Outcome& first, const Outcome& other) {
  return ShareFound(first.rankings, other.rankings, [&](const Ranking& ranking, const Hit& hit) {
    return std::ranges::any_of(ranking.hits(), [&](const Hit& known) {
      return first.library == other.library
                 ? known.document == hit.document
                 : first.library->names[known.document] == other.library->names[hit.document];
    });
  });
}

// The skewness of k-occurrence (Radovanovic, Nanopoulos and Ivanovic, 2010).
v1::Hubness HubnessOf(const Rankings& rankings, const Library& library) {
  std::vector<double> counts(library.names.size());
  for (const Ranking& ranking : rankings) {
    for (const Hit& hit : ranking.hits()) ++counts[hit.document];
  }
  const double mean = Mean(counts);
  const auto moment = [&](int order) {
    double sum = 0;
    for (const double count : counts) sum += std::pow(count - mean, order);
    return sum / static_cast<double>(counts.size());
  };
  const auto top = std::ranges::max_element(counts);
  v1::Hubness hubness;
  if (*top > mean) hubness.set_skewness(moment(3) / std::pow(moment(2), 1.5));
  hubness.set_top_document(library.names[top - counts.begin()]);
  hubness.set_top_share(*top / static_cast<double>(rankings.size()));
  return hubness;
}

// `sign` is 1 for gains and -1 for losses.
void AddChanges(const Testbed& testbed, const Values& before, const Values& after, int sign,
                google::protobuf::RepeatedPtrField<v1::QueryChange>& changes) {
  const auto size_of = [&](size_t q) { return sign * (after[q] - before[q]); };
  std::vector<size_t> order(before.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), size_of);
  for (const size_t q : order | std::views::take(kChangesShown)) {
    if (size_of(q) <= 0) break;
    v1::QueryChange& change = *changes.Add();
    change.set_query(testbed.queries[q].id);
    change.set_text(testbed.queries[q].text);
    change.set_before(before[q]);
    change.set_after(after[q]);
  }
}

void AddQueries(const Testbed& testbed, const Outcome& outcome, v1::VariantReport& variant) {
  for (size_t q = 0; q < testbed.queries.size(); ++q) {
    v1::QueryReport& query = *variant.add_per_query();
    query.set_query(testbed.queries[q].id);
    for (const v1::Metric metric : kRankingMetrics) {
      SetFigure(metric, outcome.values.at(metric)[q], *query.mutable_figures());
    }
    for (const Hit& hit : outcome.rankings[q].hits()) {
      query.add_documents(outcome.library->names[hit.document]);
      query.add_cosines(hit.cosine);
    }
  }
}

}  // namespace

absl::StatusOr<Outcome> Outcome::Of(const Contender& contender, const Testbed& testbed, size_t k,
                                    Task& task) {
  Outcome outcome{testbed.library};
  if (!testbed.queries.empty()) {
    ABSL_ASSIGN_OR_RETURN(outcome.rankings, RankAll(contender, testbed, k, task));
    for (const v1::Metric metric : kRankingMetrics) {
      outcome.values[metric] = ScoreRankings(metric, k, testbed.queries, outcome.rankings);
    }
  }
  if (!testbed.pairs.empty()) {
    ABSL_ASSIGN_OR_RETURN(const auto cosines, PairCosines(*contender.transform, testbed, task));
    outcome.values[v1::METRIC_SPEARMAN] = ScorePairs(testbed.pairs, cosines);
  }
  return outcome;
}

void Describe(const Testbed& testbed, std::span<const Outcome> outcomes, bool with_queries,
              v1::Report& report) {
  report.set_queries(testbed.queries.size());
  report.set_pairs(testbed.pairs.size());
  const Outcome& first = outcomes.front();
  for (const auto& [metric, reference] : first.values) {
    std::vector<Values> others;
    for (const Outcome& outcome : outcomes.subspan(1)) others.push_back(outcome.values.at(metric));
    for (int i = 1; const auto& change : Compare(metric, reference, others, report.confidence())) {
      *report.mutable_variants(i++)->add_differences() = change;
    }
  }

  for (int i = 0; const Outcome& outcome : outcomes) {
    v1::VariantReport& variant = *report.mutable_variants(i++);
    for (const auto& [metric, values] : outcome.values) {
      SetFigure(metric, Mean(values), *variant.mutable_figures());
    }
    if (testbed.queries.empty()) continue;
    variant.set_overlap(Overlap(first, outcome));
    *variant.mutable_hubness() = HubnessOf(outcome.rankings, *outcome.library);
    if (with_queries) AddQueries(testbed, outcome, variant);
    if (const v1::Metric metric = report.measure().metric(); metric != v1::METRIC_SPEARMAN) {
      const Values& before = first.values.at(metric);
      AddChanges(testbed, before, outcome.values.at(metric), 1, *variant.mutable_gained());
      AddChanges(testbed, before, outcome.values.at(metric), -1, *variant.mutable_lost());
    }
  }
}

v1::IndexLoss LossOf(const Rankings& served, const Outcome& exact, const Testbed& testbed,
                     const v1::Measure& measure) {
  v1::IndexLoss loss;
  // By cosine, so that a hit that ties with the last exact one is as good.
  loss.set_recall(ShareFound(exact.rankings, served, [](const Ranking& best, const Hit& hit) {
    return hit.cosine >= best.bar() - kCosineTolerance;
  }));
  if (measure.metric() != v1::METRIC_SPEARMAN) {
    loss.set_loss(Mean(exact.values.at(measure.metric())) -
                  Mean(ScoreRankings(measure.metric(), measure.k(), testbed.queries, served)));
  }
  return loss;
}

}  // namespace isotrope::eval
