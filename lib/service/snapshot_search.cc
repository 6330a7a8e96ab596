// The reads of a snapshot that rank or sum its records.
#include <algorithm>
#include <functional>
#include <utility>

#include "lib/base/errors.h"
#include "lib/service/merging.h"
#include "lib/service/wire_forms.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

// The shards of this node that can answer for a version. In a cluster its index may still be
// under construction.
std::span<const Shard> ShardsWith(const Snapshot& snapshot, VersionNumber version) {
  const bool lacks_it = snapshot.remote && !snapshot.shards.front().HasIndex(version);
  return lacks_it ? std::span<const Shard>() : snapshot.shards;
}

// Asks all that ShardsWith() leaves out.
RemoteShards::Round AskAbout(const Snapshot& snapshot, VersionNumber version,
                             absl::FunctionRef<void(wire::AskRequest&)> fill) {
  if (!snapshot.remote) return {};
  const auto question = [&](uint32_t, wire::AskRequest& asked) {
    asked.set_version(version);
    if (version == 0) *asked.mutable_transform() = *snapshot.remote->staged;
    fill(asked);
    return true;
  };
  return snapshot.remote->Ask(question, /*own_too=*/ShardsWith(snapshot, version).empty());
}

absl::StatusOr<std::shared_ptr<const Moments>> Summed(
    std::vector<std::shared_ptr<const Moments>> here, RemoteShards::Round others, Task& task) {
  Task asking = task.Step();  // So that the messages are not kept.
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(asking));
  if (here.size() == 1 && answers.empty()) return here.front();
  std::shared_ptr<Moments> total;
  const auto add = [&](const Moments& part) {
    total ? * total += part : *(total = std::make_shared<Moments>(part));
  };
  for (const auto& part : here) add(*part);
  for (const auto& answer : answers) add(FromWire(answer->head().moments()));
  if (total == nullptr) return absl::UnavailableError("no shard is left to answer");
  return total;
}

}  // namespace

absl::Status Snapshot::AwaitIndexes(VersionNumber version, Task& task) const {
  return AskAbout(*this, version, [](auto&) {}).Await(task).status();
}

absl::StatusOr<std::vector<std::vector<ScoredRecord>>> Snapshot::Search(
    VersionNumber version, const MappedQueries& queries,
    std::span<const std::string_view> excluded_ids, const SearchOptions& options,
    Task& task) const {
  auto others = AskAbout(*this, version, [&](auto& question) {
    wire::Search& search = *question.mutable_search();
    *search.mutable_unit() = ToStored(queries.unit);
    *search.mutable_directions() = ToStored(queries.directions);
    for (const std::string_view id : excluded_ids) search.add_excluded_ids(id);
    search.set_k(options.k);
    search.set_exact(options.exact);
    if (options.after == nullptr) return;
    search.set_after_cosine(options.after->cosine);
    search.set_after_id(options.after->id);
  });
  std::vector<std::vector<ScoredRecord>> best(queries.unit.rows());
  const auto add = [&](std::vector<std::vector<ScoredRecord>> found) {
    for (size_t q = 0; q < best.size(); ++q) {
      MergeInto(best[q], std::move(found[q]), options.k, [](const auto& a, const auto& b) {
        return a.cosine != b.cosine ? a.cosine > b.cosine : a.record.id < b.record.id;
      });
    }
  };
  for (const Shard& shard : ShardsWith(*this, version)) {
    ABSL_ASSIGN_OR_RETURN(auto found, shard.Search(version, queries, excluded_ids, options, task));
    add(std::move(found));
  }
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) {
    std::vector<std::vector<ScoredRecord>> found(best.size());
    answer->ForEachRecord([&](const wire::Record& record) {
      found.at(record.key()).push_back({FromWire(record), record.score()});
    });
    add(std::move(found));
  }
  return best;
}

float Snapshot::CosineOf(VersionNumber version, const MappedQueries& query,
                         const RecordView& record) const {
  const Shard& shard = shards[remote ? 0 : ShardOf(record.id)];
  if (const auto cosine = shard.CosineOf(version, query, record.id)) return *cosine;
  // Working out its norm again is quicker than asking its node.
  const Transform& transform = catalogue->versions.at(version)->transform();
  VectorRef vector = VectorRef::Of(record.vector);
  const float inverse_norm = transform.MapRecords({&vector, 1}).inverse_norms.front();
  float projection = 0;
  transform.Project({&vector, 1}, query.directions.data(), 1, &projection);
  return ClampedCosine(projection, inverse_norm);
}

absl::StatusOr<WordCounts> Snapshot::CountWords(std::span<const std::string> words,
                                                Task& task) const {
  auto others = AskOthers(*this, [&](auto& question) {
    question.mutable_count_words()->mutable_words()->Assign(words.begin(), words.end());
  });
  const auto measure = [&]() -> absl::StatusOr<TextSize> {
    TextSize total;
    for (const Shard& shard : shards) {
      ABSL_ASSIGN_OR_RETURN(const TextSize part, shard.MeasureTexts(task));
      total += part;
    }
    return total;
  };
  ABSL_ASSIGN_OR_RETURN(const auto size_here, text_size.Get(true, measure));
  WordCounts counts{*size_here, std::vector<uint64_t>(words.size())};
  for (const Shard& shard : shards) {
    ABSL_RETURN_IF_ERROR(shard.CountHolders(words, counts.holders, task));
  }
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) {
    const WordCounts part = FromWire(answer->head().word_counts());
    counts.size += part.size;
    std::ranges::transform(counts.holders, part.holders, counts.holders.begin(), std::plus());
  }
  return counts;
}

absl::StatusOr<std::vector<WordedRecord>> Snapshot::RankTexts(std::span<const std::string> words,
                                                              const WordCounts& counts, size_t k,
                                                              Task& task) const {
  std::vector<WordedRecord> best;
  if (counts.size.texts == 0) return best;
  auto others = AskOthers(*this, [&](auto& question) {
    wire::Words& asked = *question.mutable_rank_texts();
    asked.mutable_words()->Assign(words.begin(), words.end());
    *asked.mutable_counts() = ToWire(counts);
    asked.set_k(k);
  });
  const auto add = [&](std::vector<WordedRecord> found) {
    MergeInto(best, std::move(found), k, [](const WordedRecord& a, const WordedRecord& b) {
      return a.bm25 != b.bm25 ? a.bm25 > b.bm25 : a.record.id < b.record.id;
    });
  };
  const Bm25 bm25(counts);
  for (const Shard& shard : shards) {
    ABSL_ASSIGN_OR_RETURN(auto found, shard.RankTexts(words, bm25, k, task));
    add(std::move(found));
  }
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) {
    std::vector<WordedRecord> found;
    answer->ForEachRecord(
        [&](const wire::Record& record) { found.push_back({FromWire(record), record.score()}); });
    add(std::move(found));
  }
  return best;
}

absl::StatusOr<std::shared_ptr<const Corpus>> Snapshot::CorpusUnder(VersionNumber version,
                                                                    Task& task) const {
  return corpora.Get(version, [&]() -> absl::StatusOr<Corpus> {
    auto others = AskAbout(*this, version, [](auto& question) { question.set_moments(true); });
    std::vector<std::shared_ptr<const Moments>> here;
    for (const Shard& shard : ShardsWith(*this, version)) {
      ABSL_ASSIGN_OR_RETURN(here.emplace_back(), shard.MomentsUnder(version, task));
    }
    ABSL_ASSIGN_OR_RETURN(const auto total, Summed(std::move(here), std::move(others), task));
    return Corpus{total, Baseline::Within(*total)};
  });
}

absl::StatusOr<std::shared_ptr<const Moments>> Snapshot::StoredMoments(Scaling scaling,
                                                                       Task& task) const {
  // The raw version keeps just these up to date, so a refit need not read a single vector for them.
  const bool unit = scaling == Scaling::kUnitLength;
  if (unit && catalogue->versions.at(kRawVersion)->about.loaded()) {
    ABSL_ASSIGN_OR_RETURN(const auto corpus, CorpusUnder(kRawVersion, task));
    return corpus->moments;
  }
  auto others = AskOthers(*this, [&](auto& question) { question.set_stored_moments(unit); });
  std::vector<std::shared_ptr<const Moments>> here;
  for (const Shard& shard : shards) {
    ABSL_ASSIGN_OR_RETURN(Moments part,
                          MomentsOf(shard.AllVectors(), info->dimension, scaling, task));
    here.push_back(std::make_shared<Moments>(std::move(part)));
  }
  return Summed(std::move(here), std::move(others), task);
}

}  // namespace isotrope
