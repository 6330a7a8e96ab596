#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/index/factory_index.h"
#include "lib/index/scan_index.h"
#include "lib/index/top_k.h"
#include "lib/shard/index_image.h"
#include "lib/shard/moments_tracker.h"
#include "lib/shard/plan.h"
#include "lib/shard/rows.h"
#include "lib/shard/scorer.h"

namespace isotrope {

struct SearchOptions {
  size_t k = 10;
  bool exact = false;
  SearchCost* cost = nullptr;     // Where to add up the work done, if anywhere.
  const Cursor* after = nullptr;  // Where the last page ended. Only for exact search.
};

// What one version adds to one shard's rows: a norm and a code for each, and their moments.
// Immutable and cheap to copy; a copy shares everything.
class VersionIndex {
 public:
  // FailedPrecondition: too few rows for the plan's FAISS index.
  // `image`, if given, was taken under the same recipe at this or an earlier revision.
  static absl::StatusOr<VersionIndex> Build(Recipe recipe, const Rows& rows, Task& task,
                                            std::optional<IndexImage> image = std::nullopt);

  // `rows` are those that the index stands at.
  absl::StatusOr<IndexImage> TakeImage(const Rows& rows, Task& task) const;
  // Only the graph, which is all that is worth taking through a compaction.
  IndexImage ImageOfGraph(const Rows& rows) const;
  // Built again after deletions, it would give other answers.
  bool has_unsaved_graph() const { return graph_ != nullptr && *saved_end_ == 0; }
  // The rows added since an image was last taken or used.
  size_t unsaved_rows() const { return end_ - std::min<Row>(end_, *saved_end_); }

  // The same index for a later revision of the same rows.
  absl::StatusOr<VersionIndex> Extended(const Rows& rows, Task& task) const;

  // The same codes, searched by `recipe`, which differs only in its effort or by using less.
  VersionIndex With(Recipe recipe) const;
  VersionIndex AtEffort(Effort effort) const;
  // The same scan, with a graph in front of it that is yet to be tuned.
  absl::StatusOr<VersionIndex> WithGraph(const Rows& rows, Task& task) const;
  // The same, sharing the moments of another index over the same transform and rows.
  VersionIndex WithMomentsOf(const VersionIndex& other) const;

  // The best live rows for each query, best first. `excluded` is as for Scorer.
  absl::StatusOr<std::vector<std::vector<Match>>> Search(const Rows& rows,
                                                         const MappedQueries& queries,
                                                         std::span<const Row> excluded,
                                                         const SearchOptions& options,
                                                         Task& task) const;

  // For the only query.
  float CosineOf(const Rows& rows, const MappedQueries& query, Row row) const;

  const Recipe& recipe() const { return recipe_; }
  MomentsTracker& moments() const { return *moments_; }
  // The memory that grows with the rows.
  size_t bytes() const;

 private:
  explicit VersionIndex(Recipe recipe) : recipe_(std::move(recipe)) {}

  class Searcher;

  absl::Status AddGraph(const Rows& rows, const IndexImage* image, Task& task);
  // With the `added` rows in past_graph_, and if `for_scan` in all else too.
  absl::StatusOr<VersionIndex> Encoded(const Rows& rows, std::span<const Row> added, bool for_scan,
                                       Task& task) const;
  void Restore(IndexImage& image, const Rows& rows);

  Recipe recipe_;
  Row end_ = 0;          // Rows from here on have not been seen.
  Row indexed_end_ = 0;  // Rows from here on are searched exactly.
  std::shared_ptr<std::atomic<Row>> saved_end_ = std::make_shared<std::atomic<Row>>();
  InverseNorms inverse_norms_;
  std::shared_ptr<const ScanIndex> scan_;
  std::shared_ptr<const FactoryIndex> factory_;
  std::shared_ptr<const GraphIndex> graph_;
  std::shared_ptr<const ScanIndex> past_graph_;  // The rows that it lacks, which scan_ has too.
  std::shared_ptr<MomentsTracker> moments_ = std::make_shared<MomentsTracker>();
};

}  // namespace isotrope
