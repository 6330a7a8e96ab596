#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lib/index/links.h"
#include "lib/simd/vector.h"

namespace isotrope {

struct ScoredVertex {
  float score;
  Vertex vertex;
};

// The vertices that a walk has yet to go on from. They are few, so finding the best in registers
// is quicker than a heap, whose branches are guessed wrong.
class Frontier {
 public:
  void Clear() {
    scores_.clear();
    vertices_.clear();
    room_ = kLeastRoom;
  }

  void Add(ScoredVertex added) {
    scores_.push_back(added.score);
    vertices_.push_back(added.vertex);
  }

  // Removes the best, if it reaches `bar`, which never falls.
  std::optional<ScoredVertex> Take(float bar) {
    if (scores_.size() > room_) DropBelow(bar);
    if (scores_.empty()) return std::nullopt;
    const size_t place = simd::IndexOfMax(scores_);
    const ScoredVertex best{scores_[place], vertices_[place]};
    if (best.score < bar) return std::nullopt;
    Move(scores_.size() - 1, place);
    scores_.pop_back();
    vertices_.pop_back();
    return best;
  }

  std::span<const float> scores() const { return scores_; }

 private:
  static constexpr size_t kLeastRoom = 128;

  void Move(size_t from, size_t to) {
    scores_[to] = scores_[from];
    vertices_[to] = vertices_[from];
  }

  void DropBelow(float bar) {
    const auto kept = simd::IndicesFrom(scores_, bar);
    for (size_t i = 0; i < kept.size(); ++i) Move(kept[i], i);
    scores_.resize(kept.size());
    vertices_.resize(kept.size());
    room_ = kept.size() * 3 / 2 + kLeastRoom;
  }

  std::vector<float> scores_;
  std::vector<Vertex> vertices_;
  size_t room_ = kLeastRoom;
};

}  // namespace isotrope
