#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lib/index/walk.h"

namespace isotrope {

// Finds a query's neighbours in a graph, wherever they lie.
//
// A walk ends in one neighbourhood, but a query on two subjects has two, and no path between them
// scores well. So what the best vertex found explains is taken out of the query, a short walk looks
// for the rest, and the first goes on from there. That repeats for as long as it helps.
// One thread may use it for one query after another.
class Pursuit {
 public:
  // `query` is rotated. False if it gave up: see Walk.
  bool Run(const Graph& graph, std::span<const float> query, const Walk::Limits& limits);

  const Walk& walk() const { return walk_; }
  size_t estimates() const { return walk_.estimates() + scouted_; }

 private:
  Walk walk_;
  Walk scout_;
  size_t scouted_ = 0;
  std::vector<float> rest_;  // Of the query, from the origin.
  std::vector<float> scratch_;
  std::vector<Vertex> leads_;
};

}  // namespace isotrope
