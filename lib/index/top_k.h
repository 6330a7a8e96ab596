#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "lib/index/judge.h"

namespace isotrope {

struct Match {
  Row row;
  float score;
};

// The k best of the rows offered, whatever order they come in.
class TopK {
 public:
  TopK(size_t k, const Judge& judge) : k_(k), better_{&judge} {}

  // No lower score can enter.
  float bar() const { return bar_; }
  size_t k() const { return k_; }
  bool full() const { return heap_.size() == k_; }

  // True if the row entered.
  bool Offer(Match match) { return match.score >= bar_ && Insert(match); }

  // Best first.
  std::vector<Match> Sorted() && {
    std::sort_heap(heap_.begin(), heap_.end(), better_);
    return std::move(heap_);
  }

 private:
  struct Better {
    bool operator()(const Match& a, const Match& b) const {
      return a.score != b.score ? a.score > b.score : judge->Precedes(a.row, b.row);
    }
    const Judge* judge;
  };

  bool Insert(Match match) {
    if (full()) {
      if (!better_(match, heap_.front())) return false;
      std::pop_heap(heap_.begin(), heap_.end(), better_);
      heap_.pop_back();
    }
    heap_.push_back(match);
    std::push_heap(heap_.begin(), heap_.end(), better_);
    if (full()) bar_ = heap_.front().score;
    return true;
  }

  size_t k_;
  Better better_;
  std::vector<Match> heap_;  // The worst is in front.
  float bar_ = std::numeric_limits<float>::lowest();
};

}  // namespace isotrope
