#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/record.h"
#include "lib/base/task.h"
#include "lib/linalg/moments.h"
#include "lib/shard/planner.h"
#include "lib/shard/rows.h"
#include "lib/shard/version_index.h"
#include "lib/text/bm25.h"

namespace isotrope {

using VersionNumber = uint32_t;
inline constexpr VersionNumber kRawVersion = 1;

// The loaded versions.
using Recipes = std::map<VersionNumber, Recipe>;

struct ScoredRecord {
  RecordView record;
  float cosine;
};

struct WordedRecord {
  RecordView record;
  float bm25;
};

struct SampledRecord {
  uint64_t ticket;  // See DrawSample.
  RecordView record;
};

// The records of some buckets at one revision, with an index for each loaded version. It answers
// for its own rows only, in forms that merge. Immutable; what it returns is valid while it lives.
class Shard {
 public:
  class Follower;

  explicit Shard(Rows empty) : rows_(std::make_shared<Rows>(std::move(empty))) {}
  explicit Shard(size_t dimension) : Shard(Rows(dimension)) {}

  // Views of some of the records, which answer as if there were no others. They are only for
  // reading, and a tenant's has ids without its prefix.
  absl::StatusOr<Shard> Where(const Predicate& predicate, Task& task) const;
  Shard OfTenant(std::string_view tenant) const { return Viewing(rows_->OfTenant(tenant)); }

  size_t count() const { return rows_->count(); }
  size_t bytes() const { return rows_->bytes(); }
  size_t dead_bytes() const { return rows_->dead_bytes(); }
  size_t room_taken() const { return rows_->room_taken(); }
  size_t CountWrittenAfter(uint64_t revision) const;

  // The newest revision that wrote one of the records, or zero.
  uint64_t LastWrite() const;
  std::optional<RecordView> Find(std::string_view id) const;
  std::vector<SampledRecord> Sample(size_t size, uint64_t seed) const;
  std::vector<VectorRef> AllVectors() const;
  std::vector<RecordView> PageAfter(std::string_view id, size_t size) const {
    return RecordsAt(rows_->PageAfter(id, size));
  }
  // In the order written.
  std::vector<RecordView> WrittenBetween(uint64_t after, uint64_t through) const;

  // `excluded_ids` has, for each query, an id that must not be returned, or "".
  absl::StatusOr<std::vector<std::vector<ScoredRecord>>> Search(
      VersionNumber version, const MappedQueries& queries,
      std::span<const std::string_view> excluded_ids, const SearchOptions& options,
      Task& task) const;

  // The cosine that Search() would give the record of this id, if it is here, for the only query.
  std::optional<float> CosineOf(VersionNumber version, const MappedQueries& query,
                                std::string_view id) const;

  // See text_search.h.
  absl::Status IndexTexts(const Task& task) const;
  absl::StatusOr<TextSize> MeasureTexts(Task& task) const;
  absl::Status CountHolders(std::span<const std::string> words, std::span<uint64_t> holders,
                            Task& task) const;
  absl::StatusOr<std::vector<WordedRecord>> RankTexts(std::span<const std::string> words,
                                                      const Bm25& bm25, size_t k, Task& task) const;

  // Of the transformed unit vectors.
  absl::StatusOr<std::shared_ptr<const Moments>> MomentsUnder(VersionNumber version,
                                                              Task& task) const;
  size_t MomentsLag(VersionNumber version) const;

  // Indexes are built aside, and then given to this shard or to any later revision of it.
  absl::StatusOr<PlannedIndex> PlanIndex(std::shared_ptr<const Transform> transform,
                                         const IndexGoal& goal, uint64_t revision,
                                         Task& task) const;
  absl::StatusOr<VersionIndex> BuildIndex(const Recipe& recipe, Task& task,
                                          std::optional<IndexImage> image = std::nullopt) const;
  absl::StatusOr<IndexImage> TakeImage(VersionNumber version, Task& task) const {
    return index(version).TakeImage(*rows_, task);
  }
  Shard With(VersionNumber version, const VersionIndex& index) const;
  const VersionIndex& index(VersionNumber version) const { return indexes_.at(version); }
  bool HasIndex(VersionNumber version) const { return indexes_.contains(version); }
  // Whether its index of the version was built by this recipe's plan.
  bool HasIndex(VersionNumber version, const Recipe& recipe) const {
    return HasIndex(version) && index(version).recipe().plan->revision == recipe.plan->revision;
  }

  // The same records and answers without the dead rows. It starts a new history: indexes built
  // for this shard do not fit it.
  absl::StatusOr<Shard> Compacted(Task& task) const;

 private:
  Shard Viewing(Rows rows) const;
  std::vector<RecordView> RecordsAt(std::span<const Row> rows) const;

  std::shared_ptr<const Rows> rows_;
  std::map<VersionNumber, VersionIndex> indexes_;
};

// Applies a stretch of the log, which is the only way that a shard's records change.
class Shard::Follower {
 public:
  using ImageSource = std::function<std::optional<IndexImage>(VersionNumber)>;

  explicit Follower(Shard base) : shard_(std::move(base)) {}

  // A record with no vector is a deletion.
  void Apply(const RecordView& record, uint64_t revision);

  // The shard that it started from.
  const Shard& base() const { return shard_; }

  // Brings the indexes of `recipes` up to date, builds those that are missing and drops the rest.
  absl::StatusOr<Shard> Finish(const Recipes& recipes, Task& task,
                               const ImageSource& images = nullptr) &&;

 private:
  Shard shard_;
  std::optional<Rows::Editor> editor_;
};

}  // namespace isotrope
