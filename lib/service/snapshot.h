#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/memo.h"
#include "lib/base/task.h"
#include "lib/service/catalogue.h"
#include "lib/shard/shard.h"
#include "lib/stats/baseline.h"
#include "lib/stats/diagnosis.h"
#include "lib/stats/pair_distribution.h"
#include "lib/store/store.h"

namespace isotrope {

// All of a collection's transformed records, summed.
struct Corpus {
  std::shared_ptr<const Moments> moments;
  Baseline baseline;
};

// A collection at one revision. A request takes one, so no reply mixes revisions or versions.
// Each read asks every shard and merges the answers. Immutable; what it returns lives as long as
// it.
struct Snapshot {
  // Views of some of the records, which answer as if there were no others. A tenant's has ids
  // without its prefix. The snapshot of the whole collection must outlive them.
  std::shared_ptr<const Snapshot> OfTenant(std::string_view name) const;
  absl::StatusOr<std::shared_ptr<const Snapshot>> Where(const Predicate& predicate,
                                                        Task& task) const;
  const Snapshot& whole() const { return viewed != nullptr ? *viewed : *this; }
  std::string StoredId(std::string_view id) const;

  size_t count() const;
  size_t ShardOf(std::string_view id) const;
  std::optional<RecordView> Find(std::string_view id) const;
  // A uniform sample that depends only on the seed and the ids.
  std::vector<RecordView> Sample(size_t size, uint64_t seed) const;
  std::vector<VectorRef> AllVectors() const;
  // In no particular order.
  std::vector<RecordView> AllRecords() const;

  // As Catalogue::Resolve(). FailedPrecondition: the version is unloaded.
  absl::StatusOr<const Version*> ResolveLoaded(std::string_view name) const;

  // As Shard::Search(). Equal cosines come in order of id.
  absl::StatusOr<std::vector<std::vector<ScoredRecord>>> Search(
      VersionNumber version, const MappedQueries& queries,
      std::span<const std::string_view> excluded_ids, const SearchOptions& options,
      Task& task) const;

  float CosineOf(VersionNumber version, const MappedQueries& query, std::string_view id) const;

  // How to weigh `words` by these records' texts. Absent if they have none.
  absl::StatusOr<std::optional<Bm25>> Bm25For(std::span<const std::string> words, Task& task) const;
  // Equal scores come in order of id.
  absl::StatusOr<std::vector<WordedRecord>> RankTexts(std::span<const std::string> words,
                                                      const Bm25& bm25, size_t k, Task& task) const;

  absl::StatusOr<std::shared_ptr<const Corpus>> CorpusUnder(VersionNumber version,
                                                            Task& task) const;
  // Of the vectors as written.
  absl::StatusOr<std::shared_ptr<const Moments>> StoredMoments(Scaling scaling, Task& task) const;

  std::shared_ptr<const CollectionInfo> info;
  Revision revision = 0;
  std::shared_ptr<const Catalogue> catalogue;
  std::vector<Shard> shards;

  // Set in views.
  const Snapshot* viewed = nullptr;
  std::string tenant;
  bool filtered = false;

  // What has been worked out about this revision, by the requests' own keys.
  Memo<VersionNumber, Corpus> corpora;
  Memo<std::string, Baseline> baselines;
  Memo<std::string, PairDistribution> distributions;
  Memo<VersionNumber, Diagnosis> diagnoses;
  Memo<bool, TextSize> text_size;
  Memo<std::string, std::shared_ptr<const Snapshot>> views;
};

std::vector<VectorRef> VectorsOf(std::span<const RecordView> records);
std::vector<VectorRef> VectorsOf(const Matrix& rows);

}  // namespace isotrope
