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
  const size_t depth = measure_.k() + (can_bound() ? kExtraDepth : 0);
  ABSL_ASSIGN_OR_RETURN(const Rankings rankings, RankAll(contender, testbed_, depth, task));
  listed_.clear();
  for (size_t q = 0; q < shortlists_.size(); ++q) {
    for (const Hit& hit : rankings[q].hits()) shortlists_[q].push_back(hit.row);
    SortDistinct(shortlists_[q]);
    listed_.insert(listed_.end(), shortlists_[q].begin(), shortlists_[q].end());
  }
  SortDistinct(listed_);
  return ScoreRankings(measure_.metric(), measure_.k(), testbed_.queries, rankings);
}

absl::StatusOr<Values> Fold::Bound(const Contender& contender, Task& task) const {
  ABSL_RETURN_IF_ERROR(contender.norms->Cover(listed_, task));
  ABSL_ASSIGN_OR_RETURN(const Rankings rankings,
                        RankAmong(contender, testbed_, shortlists_, measure_.k(), task));
  return ScoreRankings(measure_.metric(), measure_.k(), testbed_.queries, rankings);
}

}  // namespace isotrope::eval
