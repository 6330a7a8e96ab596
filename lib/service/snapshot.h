#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/memo.h"
#include "lib/base/task.h"
#include "lib/service/catalogue.h"
#include "lib/service/remote_shards.h"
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

// A few figures of some records.
struct Census {
  size_t count = 0;
  Revision last_write = 0;  // The newest revision that wrote one of them, or zero.
  size_t written_after = 0;
};

using LostIds = std::set<std::string, std::less<>>;

// The DataLoss that names it.
absl::Status DamagedRecord(std::string_view id);

// What stands for a record that was left out as damaged.
enum class IfLost { kMissing, kDataLoss, kIdAlone };

struct FindOptions {
  IfLost if_lost = IfLost::kMissing;
  // These matter only in a cluster.
  size_t room = 0;  // For each id. ResourceExhausted: its shard on another node has not so much.
  bool ask_own_shard = false;  // About those that this replica lacks.
};

// A collection at one revision. A request takes one, so no reply mixes revisions or versions.
// Each read asks every shard, here or on another node, and merges the answers; in a cluster it
// fails as RemoteShards::Round does. Immutable. What it returns lives as long as both it and the
// task.
struct Snapshot {
  using View = std::shared_ptr<const Snapshot>;

  // Views of some of the records, which answer as if there were no others. A tenant's has ids
  // without its prefix. The snapshot of the whole collection must outlive them.
  absl::StatusOr<View> OfTenant(std::string_view name, Task& task) const;
  absl::StatusOr<View> Where(const Predicate& predicate, Task& task) const;
  const Snapshot& whole() const { return viewed != nullptr ? *viewed : *this; }
  std::string StoredId(std::string_view id) const;

  // In a cluster, a whole snapshot that leaves out these shards' records.
  absl::StatusOr<View> Without(const std::set<uint32_t>& missing, Task& task) const;

  size_t count() const { return remote ? remote->total : count_here(); }
  size_t count_here() const;
  LogPosition position() const { return {revision, stamp}; }
  // Also those of other nodes.
  size_t shard_count() const { return remote ? remote->cluster->share.of : shards.size(); }
  size_t ShardOf(std::string_view id) const;
  bool IsLost(std::string_view id) const { return lost != nullptr && lost->contains(StoredId(id)); }

  absl::StatusOr<Census> TakeCensus(Revision written_after, Task& task) const;
  absl::StatusOr<LengthRange> Lengths(Task& task) const;

  // The record of each id, where there is one.
  absl::StatusOr<std::vector<std::optional<RecordView>>> Find(std::span<const std::string_view> ids,
                                                              Task& task,
                                                              FindOptions options = {}) const;
  // A uniform sample that depends only on the seed and the ids.
  absl::StatusOr<std::vector<RecordView>> Sample(size_t size, uint64_t seed, Task& task) const;
  // The first `size` in order of id. DataLoss: a record is lost, so the pages would not be
  // complete.
  absl::StatusOr<std::vector<RecordView>> PageAfter(std::string_view id, size_t size,
                                                    Task& task) const;
  // In no particular order. ResourceExhausted: those of other nodes do not fit in this one.
  absl::StatusOr<std::vector<RecordView>> WrittenBetween(Revision after, Revision through,
                                                         Task& task) const;
  absl::StatusOr<std::vector<RecordView>> AllRecords(Task& task) const {
    return WrittenBetween(0, revision, task);
  }
  // The same, but nothing besides the ids need be there.
  absl::StatusOr<std::vector<RecordView>> AllIds(Task& task) const;
  // The tenant's records that are left out as damaged, whatever the filter. They are ids alone.
  absl::StatusOr<std::vector<RecordView>> AllLost(Task& task) const;
  std::vector<RecordView> LostHere() const;
  // See FingerprintsOf(). In no particular order.
  absl::StatusOr<std::vector<uint32_t>> FingerprintsThrough(Revision through, Task& task) const;

  // As Catalogue::Resolve(). FailedPrecondition: the version is unloaded.
  absl::StatusOr<const Version*> ResolveLoaded(std::string_view name) const;

  // Returns once every shard has the version's index.
  absl::Status AwaitIndexes(VersionNumber version, Task& task) const;

  // As Shard::Search(). Equal cosines come in order of id.
  absl::StatusOr<std::vector<std::vector<ScoredRecord>>> Search(
      VersionNumber version, const MappedQueries& queries,
      std::span<const std::string_view> excluded_ids, const SearchOptions& options,
      Task& task) const;

  // The cosine that Search() would give one of these records, for the only query.
  float CosineOf(VersionNumber version, const MappedQueries& query, const RecordView& record) const;

  absl::StatusOr<WordCounts> CountWords(std::span<const std::string> words, Task& task) const;
  // Equal scores come in order of id.
  absl::StatusOr<std::vector<WordedRecord>> RankTexts(std::span<const std::string> words,
                                                      const WordCounts& counts, size_t k,
                                                      Task& task) const;

  absl::StatusOr<std::shared_ptr<const Corpus>> CorpusUnder(VersionNumber version,
                                                            Task& task) const;
  // Of the vectors as written.
  absl::StatusOr<std::shared_ptr<const Moments>> StoredMoments(Scaling scaling, Task& task) const;

  std::shared_ptr<const CollectionInfo> info;
  Revision revision = 0;
  std::shared_ptr<const Catalogue> catalogue;
  std::vector<Shard> shards;           // Those of this node.
  std::optional<RemoteShards> remote;  // Only in a cluster.
  int64_t stamp = 0;                   // See LogPosition.
  // Changes when a node reads its shard anew, after which earlier indexes no longer fit it.
  uint64_t layout = 0;
  // The stored ids of this node's records that were left out as damaged, and have been neither
  // written nor deleted since. Null where there are none.
  std::shared_ptr<const LostIds> lost;

  // Set in views.
  const Snapshot* viewed = nullptr;
  std::string tenant;
  bool filtered = false;
  Revision last_write = 0;  // See Census.

  // What has been worked out about this revision, by the requests' own keys.
  Memo<VersionNumber, Corpus> corpora;
  Memo<std::string, Baseline> baselines;
  Memo<std::string, PairDistribution> distributions;
  Memo<VersionNumber, Diagnosis> diagnoses;
  Memo<bool, TextSize> text_size;
  Memo<std::string, View> views;
  Memo<std::set<uint32_t>, View> partial_views;
  // All the other nodes' records, for as long as some task keeps them.
  Shared<RemoteShards::Answers> gathered;
};

// As Snapshot::Find(), but in a cluster it asks again and again for those that it has not found, so
// as to reach each replica: one that started after a record was damaged has left it out.
absl::StatusOr<std::vector<std::optional<RecordView>>> FindInAnyMemory(
    const Snapshot& snapshot, std::span<const std::string_view> ids, Task& task);

// A hash of each record's id and vector.
absl::StatusOr<std::vector<uint32_t>> FingerprintsOf(std::span<const RecordView> records,
                                                     Task& task);

std::vector<VectorRef> VectorsOf(std::span<const RecordView> records);
std::vector<VectorRef> VectorsOf(const Matrix& rows);

}  // namespace isotrope
