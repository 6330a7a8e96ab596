#include "lib/index/shortlist.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "absl/container/fixed_array.h"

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

void Shortlist::ScoreHighest(size_t count) {
  count = std::min(count, waiting_.size());
  const auto highest = waiting_.end() - static_cast<ptrdiff_t>(count);
  if (count <
      waiting_.size() / 8) {  // A small heap rarely changes, so its branches are predictable.
    std::ranges::partial_sort(waiting_.rbegin(), std::reverse_iterator(highest), waiting_.rend(),
                              std::greater(), &Match::score);
  } else {
    std::ranges::nth_element(waiting_, highest, {}, &Match::score);
  }

  absl::FixedArray<Row, 256> rows(count);
  absl::FixedArray<float, 256> scores(count);
  std::transform(highest, waiting_.end(), rows.begin(), [](const Match& m) { return m.row; });
  parameters_.judge->Score(query_, rows, scores.data());
  for (size_t i = 0; i < count; ++i) best_.Offer({rows[i], scores[i]});
  rescored_ += count;

  // std::erase_if would branch, and guess wrong for every other row.
  auto kept = waiting_.begin();
  for (const float least = bar(); const Match match : std::span(waiting_.begin(), highest)) {
    *kept = match;
    kept += match.score >= least;
  }
  waiting_.erase(kept, waiting_.end());
}

}  // namespace isotrope
