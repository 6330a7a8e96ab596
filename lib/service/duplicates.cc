#include "lib/service/duplicates.h"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"

namespace isotrope {
namespace {

constexpr size_t kRecordsPerBatch = 1024;
constexpr size_t kFirstNeighbours = 10;
// Each record of a pair finds the other, and the two cosines are rounded differently. This also
// lets a threshold of 1 find identical vectors.
constexpr float kPairRounding = 2e-6f;

// Keeps one pair more than the limit, to tell whether that cut any.
class ClosestPairs {
 public:
  explicit ClosestPairs(const DuplicateOptions& options) : options_(options) {}

  // Whether a pair with this cosine, and so perhaps a record's further neighbours, would be kept.
  bool Wants(float cosine) const {
    if (kept_.size() > options_.limit) return cosine > -std::get<0>(*kept_.rbegin());
    return cosine >= options_.min_cosine - kPairRounding;
  }

  void Offer(std::string_view id, std::span<const ScoredRecord> neighbours) {
    for (const auto& [other, cosine] : neighbours) {
      if (!Wants(cosine)) return;
      const Ids ids(std::min(id, other.id), std::max(id, other.id));
      if (!ids_.insert(ids).second) continue;
      kept_.emplace(-cosine, ids);
      if (kept_.size() > options_.limit + 1)
        ids_.erase(kept_.extract(std::prev(kept_.end())).value().second);
    }
  }

  v1::Duplicates Finish() const {
    v1::Duplicates duplicates;
    duplicates.set_truncated(kept_.size() > options_.limit);
    for (const auto& [negated, ids] : kept_) {
      if (std::cmp_equal(duplicates.pairs_size(), options_.limit)) break;
      v1::DuplicatePair& pair = *duplicates.add_pairs();
      pair.set_first(ids.first);
      pair.set_second(ids.second);
      pair.set_cosine(-negated);
    }
    return duplicates;
  }

 private:
  using Ids = std::pair<std::string, std::string>;

  const DuplicateOptions& options_;
  std::set<std::pair<float, Ids>> kept_;  // By negated cosine.
  absl::flat_hash_set<Ids> ids_;
};

}  // namespace

absl::StatusOr<v1::Duplicates> FindClosePairs(const Snapshot& records, const Version& version,
                                              const DuplicateOptions& options, Task& task) {
  const Transform& transform = version.transform();
  ABSL_ASSIGN_OR_RETURN(const auto all, records.Sample(records.count(), /*seed=*/0, task));
  ClosestPairs pairs(options);
  task.Begin("searching");
  for (size_t first = 0; first < all.size(); first += kRecordsPerBatch) {
    const auto batch =
        std::span(all).subspan(first, std::min(kRecordsPerBatch, all.size() - first));
    const std::vector<VectorRef> given = VectorsOf(batch);
    const std::vector<float> inverse_norms = transform.MapRecords(given).inverse_norms;
    std::vector<VectorRef> vectors;
    std::vector<std::string_view> ids;
    for (size_t i = 0; i < batch.size(); ++i) {
      if (inverse_norms[i] == 0 || !transform.CheckLength(given[i]).ok())
        continue;  // It cannot be a query.
      vectors.push_back(given[i]);
      ids.push_back(batch[i].id);
    }
    ABSL_ASSIGN_OR_RETURN(
        const MappedQueries queries,
        transform.MapQueries(vectors, task, std::vector(ids.size(), Side::kRecord)));
    Task step = task.Step();
    ABSL_ASSIGN_OR_RETURN(auto found, records.Search(version.number(), queries, ids,
                                                     {kFirstNeighbours, options.exact}, step));

    for (size_t q = 0; q < ids.size(); ++q) {
      pairs.Offer(ids[q], found[q]);
      for (size_t k = kFirstNeighbours;
           found[q].size() == k && pairs.Wants(found[q].back().cosine);) {
        k *= 8;
        ABSL_ASSIGN_OR_RETURN(auto more, records.Search(version.number(), queries.Only(q),
                                                        {&ids[q], 1}, {k, options.exact}, step));
        found[q] = std::move(more.front());
        pairs.Offer(ids[q], found[q]);
      }
      found[q] = {};
    }
    task.Report(static_cast<double>(first + batch.size()) / static_cast<double>(all.size()));
  }
  return pairs.Finish();
}

}  // namespace isotrope
