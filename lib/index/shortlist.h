#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "lib/index/search_parameters.h"
#include "lib/index/top_k.h"

namespace isotrope {

// One query's way from estimates to exact results. Rows come in with an upper bound on their score,
// and are scored, highest bound first, for as long as that bound can still reach the top k.
//
// So the work adapts to the query: a few dozen rows where the neighbours stand out, and thousands
// where they do not. The results depend only on the order of the allowed rows, not on their numbers
// or on how they are cut into blocks, so they survive a restart or a compaction.
class Shortlist {
 public:
  Shortlist(size_t k, size_t query, const SearchParameters& parameters);

  // A row with a lower bound can be dropped.
  float bar() const { return std::max(best_.bar(), known_bar_); }
  bool full() const { return best_.full(); }

  void Add(Row row, float bound) {
    if (bound < bar()) return;
    if (allowed_ != nullptr && !allowed_->containsBulk(last_asked_, row)) {
      return Reject({row, bound});
    }
    waiting_.push_back(row);
    bounds_.push_back(bound);
    if (waiting_.size() >= room_) RaiseBar();
  }

  // Scores the k most promising rows.
  void RaiseBar();

  // How much higher the k-th best score would be without the filter, as far as has been scanned.
  float LossToFilter();

  // Scores every row that can still enter.
  TopK Finish() &&;

 private:
  void Reject(Match match) {
    if (match.score >= rejected_.bar() && parameters_.unfiltered != nullptr &&
        parameters_.unfiltered->contains(match.row)) {
      rejected_.Offer(match);
    }
  }
  void ScoreAll();
  void ScoreHighest(size_t count);

  const SearchParameters& parameters_;
  const RowSet* allowed_;
  roaring::BulkContext last_asked_;
  size_t query_;
  float known_bar_;
  TopK best_;
  TopK rejected_;  // The most promising rows that the filter left out, by their bounds.
  std::vector<Row> waiting_;
  std::vector<float> bounds_;  // Theirs.
  size_t room_;
  size_t rescored_ = 0;
};

}  // namespace isotrope
