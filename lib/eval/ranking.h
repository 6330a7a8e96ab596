#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "lib/eval/testbed.h"

namespace isotrope::eval {

struct Hit {
  float cosine;
  Document document;
  Row row;
};

// The best documents for one query, each by its best row, whatever order rows are offered in.
// Equal cosines are in descending order of name, which is how trec_eval breaks ties.
class Ranking {
 public:
  explicit Ranking(size_t depth) : depth_(depth) {}

  void Offer(const Hit& hit) {
    if (hit.cosine < bar()) return;
    if (const auto same = std::ranges::find(hits_, hit.document, &Hit::document);
        same != hits_.end()) {
      if (same->cosine >= hit.cosine) return;
      hits_.erase(same);
    }
    const auto better = [](const Hit& a, const Hit& b) {
      return a.cosine != b.cosine ? a.cosine > b.cosine : a.document > b.document;
    };
    hits_.insert(std::ranges::upper_bound(hits_, hit, better), hit);
    if (hits_.size() > depth_) hits_.pop_back();
  }

  // No lower cosine can enter.
  float bar() const { return full() ? hits_.back().cosine : std::numeric_limits<float>::lowest(); }
  bool full() const { return hits_.size() == depth_; }
  std::span<const Hit> hits() const { return hits_; }

 private:
  size_t depth_;
  std::vector<Hit> hits_;
};

// One for each query.
using Rankings = std::vector<Ranking>;

}  // namespace isotrope::eval
