#include "lib/shard/shard.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/shard/sample.h"
#include "lib/shard/selection.h"
#include "lib/shard/text_search.h"
#include "lib/transform/batches.h"

namespace isotrope {

Shard Shard::Viewing(Rows rows) const {
  Shard view = *this;
  view.rows_ = std::make_shared<Rows>(std::move(rows));
  return view;
}

absl::StatusOr<Shard> Shard::Where(const Predicate& predicate, Task& task) const {
  ABSL_ASSIGN_OR_RETURN(RowSet matches, Select(*rows_, predicate, task));
  return Viewing(rows_->Only(std::move(matches)));
}

uint64_t Shard::LastWrite() const {
  return count() == 0 ? 0 : rows_->lineage(rows_->live().maximum()).revision;
}

size_t Shard::CountWrittenAfter(uint64_t revision) const {
  const Row first = rows_->FirstAfter(revision);
  return first == 0 ? count() : count() - rows_->live().rank(first - 1);
}

std::optional<RecordView> Shard::Find(std::string_view id) const {
  const std::optional<Row> row = rows_->Find(id);
  return row ? std::optional(rows_->record(*row)) : std::nullopt;
}

std::vector<SampledRecord> Shard::Sample(size_t size, uint64_t seed) const {
  std::vector<SampledRecord> sample;
  for (const auto [ticket, row] : DrawSample(*rows_, rows_->live(), size, seed)) {
    sample.push_back({ticket, rows_->record(row)});
  }
  return sample;
}

std::vector<VectorRef> Shard::AllVectors() const {
  return rows_->Vectors(RowsBetween(rows_->live(), 0, rows_->end()));
}

std::vector<RecordView> Shard::WrittenBetween(uint64_t after, uint64_t through) const {
  return RecordsAt(
      RowsBetween(rows_->live(), rows_->FirstAfter(after), rows_->FirstAfter(through)));
}

std::vector<RecordView> Shard::RecordsAt(std::span<const Row> rows) const {
  std::vector<RecordView> records(rows.size());
  std::ranges::transform(rows, records.begin(), [&](Row row) { return rows_->record(row); });
  return records;
}

absl::StatusOr<std::vector<std::vector<ScoredRecord>>> Shard::Search(
    VersionNumber version, const MappedQueries& queries,
    std::span<const std::string_view> excluded_ids, const SearchOptions& options,
    Task& task) const {
  std::vector<Row> excluded;
  excluded.reserve(excluded_ids.size());
  for (const std::string_view id : excluded_ids) {
    excluded.push_back(id.empty() ? kNoRow : rows_->Find(id).value_or(kNoRow));
  }
  ABSL_ASSIGN_OR_RETURN(const auto matches,
                        index(version).Search(*rows_, queries, excluded, options, task));
  std::vector<std::vector<ScoredRecord>> results(matches.size());
  for (size_t q = 0; q < matches.size(); ++q) {
    results[q].reserve(matches[q].size());
    for (const auto [row, cosine] : matches[q]) results[q].push_back({rows_->record(row), cosine});
  }
  return results;
}

std::optional<float> Shard::CosineOf(VersionNumber version, const MappedQueries& query,
                                     std::string_view id) const {
  const std::optional<Row> row = rows_->Find(id);
  if (!row || !HasIndex(version)) return std::nullopt;
  return index(version).CosineOf(*rows_, query, *row);
}

absl::Status Shard::IndexTexts(const Task& task) const {
  return isotrope::IndexTexts(*rows_, task);
}

absl::StatusOr<TextSize> Shard::MeasureTexts(Task& task) const {
  return isotrope::MeasureTexts(*rows_, task);
}

absl::Status Shard::CountHolders(std::span<const std::string> words, std::span<uint64_t> holders,
                                 Task& task) const {
  return isotrope::CountHolders(*rows_, words, holders, task);
}

absl::StatusOr<std::vector<WordedRecord>> Shard::RankTexts(std::span<const std::string> words,
                                                           const Bm25& bm25, size_t k,
                                                           Task& task) const {
  ABSL_ASSIGN_OR_RETURN(const auto matches, isotrope::RankTexts(*rows_, words, bm25, k, task));
  std::vector<WordedRecord> ranked;
  ranked.reserve(matches.size());
  for (const auto [row, score] : matches) ranked.push_back({rows_->record(row), score});
  return ranked;
}

absl::StatusOr<std::shared_ptr<const Moments>> Shard::MomentsUnder(VersionNumber version,
                                                                   Task& task) const {
  const Transform& transform = *index(version).recipe().transform;
  if (!rows_->is_view()) return index(version).moments().At(transform, *rows_, task);
  ABSL_ASSIGN_OR_RETURN(Moments moments, isotrope::MomentsUnder(transform, AllVectors(), task));
  return std::make_shared<Moments>(std::move(moments));
}

size_t Shard::MomentsLag(VersionNumber version) const {
  return index(version).moments().Lag(*rows_);
}

absl::StatusOr<PlannedIndex> Shard::PlanIndex(std::shared_ptr<const Transform> transform,
                                              const IndexGoal& goal, uint64_t revision,
                                              Task& task) const {
  return isotrope::PlanIndex(std::move(transform), goal, *rows_, revision, task);
}

absl::StatusOr<VersionIndex> Shard::BuildIndex(const Recipe& recipe, Task& task,
                                               std::optional<IndexImage> image) const {
  absl::StatusOr<VersionIndex> index = VersionIndex::Build(recipe, *rows_, task, std::move(image));
  if (!absl::IsFailedPrecondition(index.status())) return index;
  // The rows that trained its FAISS index have been deleted since. The next plan will do better.
  auto exact = std::make_shared<Plan>(Plan{.revision = recipe.plan->revision});
  return VersionIndex::Build({recipe.transform, std::move(exact)}, *rows_, task);
}

Shard Shard::With(VersionNumber version, const VersionIndex& index) const {
  Shard next = *this;
  const auto old = indexes_.find(version);
  next.indexes_.insert_or_assign(version,
                                 old == indexes_.end() ? index : index.WithMomentsOf(old->second));
  return next;
}

absl::StatusOr<Shard> Shard::Compacted(Task& task) const {
  Follower copy{Shard(rows_->Emptied())};
  for (const Row row : rows_->live()) copy.Apply(rows_->record(row), rows_->lineage(row).revision);
  Recipes recipes;
  for (const auto& [version, old] : indexes_) recipes[version] = old.recipe();
  const auto graphs = [&](VersionNumber version) { return index(version).ImageOfGraph(*rows_); };
  ABSL_ASSIGN_OR_RETURN(Shard compacted, std::move(copy).Finish(recipes, task, graphs));
  for (const auto& [version, fresh] : compacted.indexes_) {
    ABSL_ASSIGN_OR_RETURN(auto moments, MomentsUnder(version, task));
    fresh.moments().Publish(compacted.rows_->live(), std::move(moments));
  }
  ABSL_RETURN_IF_ERROR(compacted.IndexTexts(task));
  return compacted;
}

void Shard::Follower::Apply(const RecordView& record, uint64_t revision) {
  if (!editor_) editor_.emplace(*shard_.rows_);
  if (record.vector.empty()) {
    editor_->Delete(record.id);
  } else {
    editor_->Upsert(record, revision);
  }
}

absl::StatusOr<Shard> Shard::Follower::Finish(const Recipes& recipes, Task& task,
                                              const ImageSource& images) && {
  if (editor_) shard_.rows_ = std::make_shared<Rows>(std::move(*editor_).Finish());
  std::map<VersionNumber, VersionIndex> indexes;
  for (const auto& [version, recipe] : recipes) {
    ABSL_ASSIGN_OR_RETURN(
        VersionIndex index,
        shard_.HasIndex(version, recipe)
            ? shard_.index(version).With(recipe).Extended(*shard_.rows_, task)
            : shard_.BuildIndex(recipe, task, images ? images(version) : std::nullopt));
    indexes.emplace(version, std::move(index));
  }
  shard_.indexes_ = std::move(indexes);
  return std::move(shard_);
}

}  // namespace isotrope
