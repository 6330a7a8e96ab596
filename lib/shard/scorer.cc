#include "lib/shard/scorer.h"

#include <algorithm>

#include "absl/container/fixed_array.h"
#include "absl/synchronization/mutex.h"

namespace isotrope {

void Scorer::ScoreAll(size_t first_query, size_t queries, std::span<const Row> rows,
                      float* scores) const {
  if (rows.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(rows);
  // Gathered first, so that the cache misses overlap.
  absl::FixedArray<VectorRef, 64> vectors(rows.size());
  absl::FixedArray<float, 64> inverse_norms(rows.size());
  for (size_t r = 0; r < rows.size(); ++r) {
    vectors[r] = rows_.vector(rows[r]);
    inverse_norms[r] = inverse_norms_[rows[r]];
    __builtin_prefetch(vectors[r].values, /*rw=*/0, /*locality=*/2);
  }
  transform_.Project(vectors, directions_[first_query].data(), queries, scores);
  for (size_t q = first_query; q < first_query + queries; ++q, scores += rows.size()) {
    simd::ScaleToCosines({scores, rows.size()}, inverse_norms.data());
    if (const Row excluded = excluded_[q]; excluded >= lowest && excluded <= highest) {
      const auto found = std::ranges::find(rows, excluded);
      if (found != rows.end()) scores[found - rows.begin()] = kNoScore;
    }
    for (size_t r = 0; after_ != nullptr && r < rows.size(); ++r) {
      if (scores[r] > after_->cosine ||
          (scores[r] == after_->cosine && rows_.id(rows[r]) <= after_->id)) {
        scores[r] = kNoScore;
      }
    }
  }
}

absl::Status Scorer::OfferAll(const RowSet& among, Row first, std::span<TopK> best,
                              Task& task) const {
  if (first >= rows_.end()) return absl::OkStatus();
  // A tile is a group of queries against a band of rows, which it takes in cache-sized blocks.
  const size_t group = std::min<size_t>(best.size(), 96);
  const size_t groups = (best.size() + group - 1) / group;
  const size_t block = std::max<size_t>(48'000 / rows_.dimension(), 8);
  const size_t band = SliceFor((group + 8) * (rows_.dimension() + 32), block);
  const std::vector<Row> all = RowsBetween(among, first, rows_.end());
  const size_t bands = (all.size() + band - 1) / band;

  absl::FixedArray<absl::Mutex> group_locks(groups);
  return task.ForEachSlice(groups * bands, 1, [&](size_t tile, size_t) {
    const size_t first_query = tile % groups * group;
    const size_t queries = std::min(group, best.size() - first_query);
    const size_t begin = tile / groups * band;
    const auto rows = std::span(all).subspan(begin, std::min(band, all.size() - begin));
    absl::FixedArray<float> scores(queries * std::min(block, rows.size()));
    for (size_t done = 0; done < rows.size(); done += block) {
      const auto some = rows.subspan(done, std::min(block, rows.size() - done));
      ScoreAll(first_query, queries, some, scores.data());
      absl::MutexLock lock(group_locks[tile % groups]);
      for (size_t q = 0; q < queries; ++q) {
        const std::span<const float> own(&scores[q * some.size()], some.size());
        TopK& top = best[first_query + q];
        for (const uint32_t r : simd::IndicesFrom(own, top.bar())) top.Offer({some[r], own[r]});
      }
    }
  });
}

}  // namespace isotrope
