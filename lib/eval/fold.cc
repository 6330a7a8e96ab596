#include "lib/eval/fold.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/eval/exact.h"

namespace isotrope::eval {
namespace {

// How far past k an exact score adds to the shortlists.
constexpr size_t kExtraDepth = 40;

// Scoring a row from a shortlist costs about as much as this many in a scan.
constexpr size_t kCostOfListedRow = 12;

void SortDistinct(std::vector<Row>& rows) {
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
}

}  // namespace

Fold::Fold(Testbed testbed, const v1::Measure& measure)
    : testbed_(std::move(testbed)), measure_(measure) {
  const Library& library = *testbed_.library;
  size_t listed = 0;
  for (const Query& query : testbed_.queries) {
    listed += query.answers->relevant.size() + measure.k() + kExtraDepth;
  }
  if (measure.metric() == v1::METRIC_SPEARMAN ||
      listed * kCostOfListedRow > testbed_.queries.size() * library.names.size()) {
    return;
  }
  for (const Query& query : testbed_.queries) {
    std::vector<Row>& shortlist = shortlists_.emplace_back();
    for (const auto [document, grade] : query.answers->relevant) {
      std::ranges::remove_copy(library.RowsOf(document), std::back_inserter(shortlist), query.row);
    }
  }
}

absl::StatusOr<Values> Fold::Score(const Contender& contender, Task& task) {
  if (measure_.metric() == v1::METRIC_SPEARMAN) {
    ABSL_ASSIGN_OR_RETURN(const auto cosines, PairCosines(*contender.transform, testbed_, task));
    return ScorePairs(testbed_.pairs, cosines);
  }
  // A query that scores nothing even on its shortlist needs no scan.
  Values values(testbed_.queries.size(), 1);
  if (!listed_.empty()) {
    ABSL_ASSIGN_OR_RETURN(values, Bound(contender, task));
  }
  Testbed open{testbed_.library};
  std::vector<size_t> places;
  for (size_t q = 0; q < values.size(); ++q) {
    if (values[q] == 0) continue;
    open.queries.push_back(testbed_.queries[q]);
    places.push_back(q);
  }

  const size_t depth = measure_.k() + (can_bound() ? kExtraDepth : 0);
  ABSL_ASSIGN_OR_RETURN(const Rankings rankings, RankAll(contender, open, depth, task));
  const Values exact = ScoreRankings(measure_.metric(), measure_.k(), open.queries, rankings);
  for (size_t i = 0; i < places.size(); ++i) values[places[i]] = exact[i];
  if (can_bound()) Enlist(places, rankings);
  return values;
}

void Fold::Enlist(std::span<const size_t> queries, const Rankings& rankings) {
  for (size_t i = 0; i < queries.size(); ++i) {
    std::vector<Row>& shortlist = shortlists_[queries[i]];
    for (const Hit& hit : rankings[i].hits()) shortlist.push_back(hit.row);
    SortDistinct(shortlist);
    listed_.insert(listed_.end(), shortlist.begin(), shortlist.end());
  }
  SortDistinct(listed_);
}

absl::StatusOr<Values> Fold::Bound(const Contender& contender, Task& task) const {
  ABSL_RETURN_IF_ERROR(contender.norms->Cover(listed_, task));
  ABSL_ASSIGN_OR_RETURN(const Rankings rankings,
                        RankAmong(contender, testbed_, shortlists_, measure_.k(), task));
  return ScoreRankings(measure_.metric(), measure_.k(), testbed_.queries, rankings);
}

}  // namespace isotrope::eval
