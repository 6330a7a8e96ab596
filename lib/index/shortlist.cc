#include "lib/index/shortlist.h"

#include <utility>

#include "absl/container/fixed_array.h"
#include "lib/simd/vector.h"

namespace isotrope {
namespace {

// Raising the bar costs k exact scores, so it waits until that many rows pay for it.
size_t LeastRoom(size_t k) { return 256 + 4 * k; }

}  // namespace

Shortlist::Shortlist(size_t k, size_t query, const SearchParameters& parameters)
    : parameters_(parameters),
      allowed_(parameters.allowed),
      query_(parameters.judged[query]),
      known_bar_(parameters.known.empty() ? kNoScore : parameters.known[query_].bar()),
      best_(k, *parameters.judge),
      rejected_(2 * k, *parameters.judge),
      room_(LeastRoom(k)) {
  waiting_.reserve(room_);
  bounds_.reserve(room_);
}

void Shortlist::RaiseBar() {
  ScoreHighest(best_.k() + 2);  // One of them may be the query's own record.
  room_ = 2 * waiting_.size() + LeastRoom(best_.k());
}

float Shortlist::LossToFilter() {
  ScoreAll();
  TopK unfiltered = best_;
  for (Match match : std::move(rejected_).Sorted()) {
    parameters_.judge->Score(query_, {&match.row, 1}, &match.score);
    unfiltered.Offer(match);
  }
  rejected_ = TopK(1, *parameters_.judge);
  return unfiltered.bar() - best_.bar();
}

void Shortlist::ScoreAll() {
  for (size_t count = best_.k() + 2; !waiting_.empty(); count *= 2) ScoreHighest(count);
}

TopK Shortlist::Finish() && {
  ScoreAll();
  if (parameters_.cost != nullptr) parameters_.cost->rescored += rescored_;
  return std::move(best_);
}

// Scores the `count` rows with the highest bounds and any that tie with them, and then drops the
// rows that can no longer enter.
void Shortlist::ScoreHighest(size_t count) {
  if (waiting_.empty()) return;
  const auto highest = simd::IndicesFrom(bounds_, simd::LeastOfHighest(bounds_, count));
  absl::FixedArray<Row, 256> rows(highest.size());
  absl::FixedArray<float, 256> scores(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i] = waiting_[highest[i]];
    bounds_[highest[i]] = kNoScore;
  }
  parameters_.judge->Score(query_, rows, scores.data());
  for (size_t i = 0; i < rows.size(); ++i) best_.Offer({rows[i], scores[i]});
  rescored_ += rows.size();

  const auto kept = simd::IndicesFrom(bounds_, bar());
  for (size_t i = 0; i < kept.size(); ++i) {
    waiting_[i] = waiting_[kept[i]];
    bounds_[i] = bounds_[kept[i]];
  }
  waiting_.resize(kept.size());
  bounds_.resize(kept.size());
}

}  // namespace isotrope
