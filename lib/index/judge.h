#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "roaring/roaring.hh"

namespace isotrope {

// A record's place in one shard. Row numbers never leave the node.
using Row = uint32_t;
inline constexpr Row kNoRow = std::numeric_limits<Row>::max();
using RowSet = roaring::Roaring;

// The score of a row that must not be returned.
inline constexpr float kNoScore = -std::numeric_limits<float>::infinity();

// The exact scores of one batch of queries. An index only decides which rows to ask about, so it
// needs no copy of the vectors and every cosine that it returns is exact.
class Judge {
 public:
  virtual ~Judge() = default;

  virtual void Score(size_t query, std::span<const Row> rows, float* scores) const = 0;
  // Breaks a tie.
  virtual bool Precedes(Row a, Row b) const { return a < b; }
};

}  // namespace isotrope
