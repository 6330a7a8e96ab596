#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "lib/base/task.h"
#include "lib/index/judge.h"
#include "lib/index/top_k.h"
#include "lib/shard/rows.h"
#include "lib/transform/transform.h"

namespace isotrope {

// 1 / |W (x - mean)| for each row. Copies share their storage, as revisions share segments: a
// row's value never changes, so a later copy may set rows that an earlier one does not read.
class InverseNorms {
 public:
  void Grow(Row end) {
    while (blocks_.size() * Segment::kRows < end) {
      blocks_.push_back(std::make_shared_for_overwrite<Block>());
    }
  }
  float& operator[](Row row) const {
    return (*blocks_[row / Segment::kRows])[row % Segment::kRows];
  }

 private:
  using Block = std::array<float, Segment::kRows>;
  std::vector<std::shared_ptr<Block>> blocks_;
};

// A place in a ranking.
struct Cursor {
  float cosine;
  std::string_view id;
};

// From a projection and an inverse norm. Rounding could carry it past 1.
inline float ClampedCosine(float projection, float inverse_norm) {
  return std::min(std::max(projection * inverse_norm, -1.f), 1.f);
}

// Exact cosines under a version, from the vectors as written. With the unit query y,
//
//   cosine = (W^T y) . (x - mean) / |W (x - mean)|
//
// so a version needs one number for each record, and no transformed copy of it.
class Scorer final : public Judge {
 public:
  // `excluded` has, for each query, a row that must not be returned or kNoRow. Nor must
  // the rows up to `after`, if that is given.
  Scorer(const Rows& rows, const Transform& transform, const InverseNorms& inverse_norms,
         const Matrix& directions, std::span<const Row> excluded, const Cursor* after = nullptr)
      : rows_(rows),
        transform_(transform),
        inverse_norms_(inverse_norms),
        directions_(directions),
        excluded_(excluded),
        after_(after) {}

  void Score(size_t query, std::span<const Row> rows, float* scores) const override {
    ScoreAll(query, 1, rows, scores);
  }
  bool Precedes(Row a, Row b) const override { return rows_.id(a) < rows_.id(b); }

  // Exact search: offers every row of `among` from `first` on to each query's `best`.
  absl::Status OfferAll(const RowSet& among, Row first, std::span<TopK> best, Task& task) const;

 private:
  void ScoreAll(size_t first_query, size_t queries, std::span<const Row> rows, float* scores) const;

  const Rows& rows_;
  const Transform& transform_;
  const InverseNorms& inverse_norms_;
  const Matrix& directions_;
  std::span<const Row> excluded_;
  const Cursor* after_;
};

}  // namespace isotrope
