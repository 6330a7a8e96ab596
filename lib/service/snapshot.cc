#include "lib/service/snapshot.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

// Keeps the first `size` of two sorted lists.
template <typename T>
void MergeInto(std::vector<T>& kept, std::vector<T> more, size_t size, const auto& before) {
  if (!kept.empty()) {
    std::vector<T> both;
    std::ranges::merge(kept, more, std::back_inserter(both), before);
    more = std::move(both);
  }
  more.resize(std::min(more.size(), size));
  kept = std::move(more);
}

}  // namespace

std::shared_ptr<const Snapshot> Snapshot::OfTenant(std::string_view name) const {
  auto view = std::make_shared<Snapshot>(info, revision, catalogue, std::vector<Shard>(), &whole(),
                                         std::string(name));
  for (const Shard& shard : shards) view->shards.push_back(shard.OfTenant(name));
  return view;
}

absl::StatusOr<std::shared_ptr<const Snapshot>> Snapshot::Where(const Predicate& predicate,
                                                                Task& task) const {
  auto view = std::make_shared<Snapshot>(info, revision, catalogue, std::vector<Shard>(), &whole(),
                                         tenant, /*filtered=*/true);
  for (const Shard& shard : shards) {
    ABSL_ASSIGN_OR_RETURN(Shard matching, shard.Where(predicate, task));
    view->shards.push_back(std::move(matching));
  }
  return view;
}

std::string Snapshot::StoredId(std::string_view id) const {
  return absl::StrCat(tenant.empty() ? "" : tenant + kTenantSeparator, id);
}

size_t Snapshot::count() const {
  size_t total = 0;
  for (const Shard& shard : shards) total += shard.count();
  return total;
}

size_t Snapshot::ShardOf(std::string_view id) const {
  if (shards.size() == 1) return 0;
  return (tenant.empty() ? BucketOf(id) : BucketOf(StoredId(id))) % shards.size();
}

std::optional<RecordView> Snapshot::Find(std::string_view id) const {
  return shards[ShardOf(id)].Find(id);
}

std::vector<RecordView> Snapshot::Sample(size_t size, uint64_t seed) const {
  std::vector<SampledRecord> lowest;
  for (const Shard& shard : shards) {
    MergeInto(lowest, shard.Sample(size, seed), size,
              [](const SampledRecord& a, const SampledRecord& b) { return a.ticket < b.ticket; });
  }
  std::vector<RecordView> records(lowest.size());
  std::ranges::transform(lowest, records.begin(), &SampledRecord::record);
  return records;
}

std::vector<VectorRef> Snapshot::AllVectors() const {
  std::vector<VectorRef> all;
  for (const Shard& shard : shards) std::ranges::copy(shard.AllVectors(), std::back_inserter(all));
  return all;
}

std::vector<RecordView> Snapshot::AllRecords() const {
  std::vector<RecordView> all;
  all.reserve(count());
  for (const Shard& shard : shards) shard.AppendRecords(all);
  return all;
}

absl::StatusOr<const Version*> Snapshot::ResolveLoaded(std::string_view name) const {
  ABSL_ASSIGN_OR_RETURN(const Version* version, catalogue->Resolve(name));
  if (version->about.loaded()) return version;
  return Unmet("version ", version->number(), " is unloaded; load it first");
}

absl::StatusOr<std::vector<std::vector<ScoredRecord>>> Snapshot::Search(
    VersionNumber version, const MappedQueries& queries,
    std::span<const std::string_view> excluded_ids, const SearchOptions& options,
    Task& task) const {
  const auto better = [](const ScoredRecord& a, const ScoredRecord& b) {
    return a.cosine != b.cosine ? a.cosine > b.cosine : a.record.id < b.record.id;
  };
  std::vector<std::vector<ScoredRecord>> best(queries.unit.rows());
  for (const Shard& shard : shards) {
    ABSL_ASSIGN_OR_RETURN(auto found, shard.Search(version, queries, excluded_ids, options, task));
    for (size_t q = 0; q < best.size(); ++q) {
      MergeInto(best[q], std::move(found[q]), options.k, better);
    }
  }
  return best;
}

float Snapshot::CosineOf(VersionNumber version, const MappedQueries& query,
                         std::string_view id) const {
  return shards[ShardOf(id)].CosineOf(version, query, id);
}

absl::StatusOr<std::optional<Bm25>> Snapshot::Bm25For(std::span<const std::string> words,
                                                      Task& task) const {
  const auto measure = [&]() -> absl::StatusOr<TextSize> {
    TextSize total;
    for (const Shard& shard : shards) {
      ABSL_ASSIGN_OR_RETURN(const TextSize part, shard.MeasureTexts(task));
      total += part;
    }
    return total;
  };
  ABSL_ASSIGN_OR_RETURN(const auto size, text_size.Get(true, measure));
  if (size->texts == 0) return std::nullopt;
  std::vector<uint64_t> holders(words.size());
  for (const Shard& shard : shards) ABSL_RETURN_IF_ERROR(shard.CountHolders(words, holders, task));
  return Bm25(*size, holders);
}

absl::StatusOr<std::vector<WordedRecord>> Snapshot::RankTexts(std::span<const std::string> words,
                                                              const Bm25& bm25, size_t k,
                                                              Task& task) const {
  std::vector<WordedRecord> best;
  for (const Shard& shard : shards) {
    ABSL_ASSIGN_OR_RETURN(auto found, shard.RankTexts(words, bm25, k, task));
    MergeInto(best, std::move(found), k, [](const WordedRecord& a, const WordedRecord& b) {
      return a.bm25 != b.bm25 ? a.bm25 > b.bm25 : a.record.id < b.record.id;
    });
  }
  return best;
}

absl::StatusOr<std::shared_ptr<const Corpus>> Snapshot::CorpusUnder(VersionNumber version,
                                                                    Task& task) const {
  return corpora.Get(version, [&]() -> absl::StatusOr<Corpus> {
    std::shared_ptr<const Moments> total;
    for (const Shard& shard : shards) {
      ABSL_ASSIGN_OR_RETURN(auto part, shard.MomentsUnder(version, task));
      total = total == nullptr ? part : std::make_shared<Moments>(Moments(*total) += *part);
    }
    return Corpus{total, Baseline::Within(*total)};
  });
}

absl::StatusOr<std::shared_ptr<const Moments>> Snapshot::StoredMoments(Scaling scaling,
                                                                       Task& task) const {
  // The raw version keeps just these up to date, so a refit need not read a single vector for them.
  if (scaling == Scaling::kUnitLength && catalogue->versions.at(kRawVersion)->about.loaded()) {
    ABSL_ASSIGN_OR_RETURN(const auto corpus, CorpusUnder(kRawVersion, task));
    return corpus->moments;
  }
  ABSL_ASSIGN_OR_RETURN(Moments moments, MomentsOf(AllVectors(), info->dimension, scaling, task));
  return std::make_shared<Moments>(std::move(moments));
}

std::vector<VectorRef> VectorsOf(std::span<const RecordView> records) {
  std::vector<VectorRef> vectors;
  vectors.reserve(records.size());
  for (const RecordView& record : records) vectors.push_back(VectorRef::Of(record.vector));
  return vectors;
}

std::vector<VectorRef> VectorsOf(const Matrix& rows) {
  std::vector<VectorRef> vectors;
  vectors.reserve(rows.rows());
  for (size_t i = 0; i < rows.rows(); ++i) vectors.push_back(VectorRef::Of(rows[i]));
  return vectors;
}

}  // namespace isotrope
