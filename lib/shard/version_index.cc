#include "lib/shard/version_index.h"

#include <algorithm>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/status/status_macros.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

constexpr size_t kRowsAScanRescores = 512;
constexpr size_t kCodesPerVector = 48;  // In the time that each takes to read.

// How many queries share one pass over the codes. Each scans only some of the partitions, so it
// takes many more before they meet in the same ones.
size_t QueriesPerSlice(size_t queries, const ScanIndex* scan) {
  if (scan == nullptr || scan->partitions() == 1) return 16;
  return std::clamp<size_t>(queries / 4, 16, 512);
}

}  // namespace

absl::StatusOr<VersionIndex> VersionIndex::Build(Recipe recipe, const Rows& rows, Task& task,
                                                 std::optional<IndexImage> image) {
  VersionIndex index(std::move(recipe));
  const Transform& transform = *index.recipe_.transform;
  const Plan& plan = *index.recipe_.plan;
  if (plan.method == kScanMethod) {
    index.scan_ = std::make_shared<ScanIndex>(transform.output_dimension(), plan.centres);
  } else if (plan.method != kExactMethod) {
    index.indexed_end_ = rows.FirstAfter(plan.revision);
    const auto read = [&](std::span<const Row> some) {
      return MapAll(transform, rows.Vectors(some), task);
    };
    ABSL_ASSIGN_OR_RETURN(
        FactoryIndex factory,
        FactoryIndex::Build(plan.method, transform.output_dimension(),
                            RowsBetween(rows.live(), 0, index.indexed_end_), read, task));
    index.factory_ = std::make_shared<FactoryIndex>(std::move(factory));
  }
  if (image) index.Restore(*std::move(image), rows);
  return index.Extended(rows, task);
}

absl::StatusOr<IndexImage> VersionIndex::TakeImage(const Rows& rows, Task& task) const {
  IndexImage image;
  ABSL_ASSIGN_OR_RETURN(image.moments, moments_->At(*recipe_.transform, rows, task));
  const std::vector<Row> live = RowsBetween(rows.live(), 0, rows.end());
  for (const Row row : live) {
    image.keys.push_back(IndexImage::KeyOf(rows, row));
    image.inverse_norms.push_back(inverse_norms_[row]);
  }
  if (scan_) image.codes = scan_->CodesOf(live);
  *saved_end_ = end_;
  return image;
}

void VersionIndex::Restore(IndexImage image, const Rows& rows) {
  const std::vector<Row> known = image.KeepLive(rows);
  if (known.empty()) return;
  *saved_end_ = end_ = known.back() + 1;
  inverse_norms_.Grow(end_);
  for (size_t i = 0; i < known.size(); ++i) inverse_norms_[known[i]] = image.inverse_norms[i];
  AddCodes(image.codes, known);
  if (image.moments) moments_->Publish(RowSet(known.size(), known.data()), image.moments);
}

void VersionIndex::AddCodes(const ScanIndex::Codes& codes, std::span<const Row> rows) {
  if (!scan_) return;
  auto scan = std::make_shared<ScanIndex>(*scan_);
  scan->Append(codes, rows);
  scan_ = std::move(scan);
  indexed_end_ = end_;
}

absl::StatusOr<VersionIndex> VersionIndex::Extended(const Rows& rows, Task& task) const {
  VersionIndex next = *this;
  next.end_ = rows.end();
  const std::vector<Row> added = RowsBetween(rows.live(), end_, rows.end());
  if (added.empty()) return next;

  const Transform& transform = *recipe_.transform;
  next.inverse_norms_.Grow(rows.end());
  ScanIndex::Codes codes = scan_ ? scan_->NewCodes(added.size()) : ScanIndex::Codes();
  const size_t slice = SliceFor(transform.cost() + (scan_ ? scan_->encode_cost() : 0), 24);
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(added.size(), slice, [&](size_t begin, size_t end) {
    const MappedRecords mapped =
        transform.MapRecords(rows.Vectors(std::span(added).subspan(begin, end - begin)));
    for (size_t i = begin; i < end; ++i) {
      next.inverse_norms_[added[i]] = mapped.inverse_norms[i - begin];
    }
    if (scan_) scan_->Encode(mapped.unit.data(), begin, end, codes);
  }));
  next.AddCodes(codes, added);
  return next;
}

VersionIndex VersionIndex::With(Recipe recipe) const {
  VersionIndex next = *this;
  next.recipe_ = std::move(recipe);
  if (next.recipe_.plan->method == kExactMethod) {
    next.scan_ = nullptr;
    next.factory_ = nullptr;
    next.indexed_end_ = 0;
  }
  return next;
}

VersionIndex VersionIndex::WithMomentsOf(const VersionIndex& other) const {
  VersionIndex next = *this;
  next.moments_ = other.moments_;
  return next;
}

float VersionIndex::CosineOf(const Rows& rows, const MappedQueries& query, Row row) const {
  float cosine = 0;
  Scorer(rows, *recipe_.transform, inverse_norms_, query.directions, {&kNoRow, 1})
      .Score(0, {&row, 1}, &cosine);
  return cosine;
}

bool VersionIndex::ShouldUseIndex(const Rows& rows) const {
  // After a mass deletion the neighbours lie further out than the plan allows for.
  // And a plan measured on a handful of rows says nothing about many.
  const size_t planned = recipe_.plan->rows;
  const size_t population = rows.whole().count();
  if (population < planned / 4 || (planned < 1024 && population > 2 * planned)) return false;
  if (rows.count() == population) return true;
  // FAISS's indexes lose recall under a filter. The scan reads every code of a partition, matching
  // or not, so a few matches are cheaper to score one by one.
  return scan_ != nullptr && rows.count() > kRowsAScanRescores + population / kCodesPerVector;
}

absl::StatusOr<std::vector<std::vector<Match>>> VersionIndex::Search(const Rows& rows,
                                                                     const MappedQueries& queries,
                                                                     std::span<const Row> excluded,
                                                                     const SearchOptions& options,
                                                                     Task& task) const {
  const size_t count = queries.unit.rows();
  const size_t k = std::min(options.k, rows.count());
  std::vector<std::vector<Match>> results(count);
  if (count == 0 || k == 0) return results;

  const Scorer scorer(rows, *recipe_.transform, inverse_norms_, queries.directions, excluded,
                      options.after);
  std::vector<TopK> best(count, TopK(k, scorer));
  const Row first_exact = !options.exact && ShouldUseIndex(rows) ? indexed_end_ : 0;
  const auto search_index = [&](size_t begin, size_t end) {
    SearchParameters parameters;
    parameters.judge = &scorer;
    parameters.first_query = begin;
    parameters.allowed = rows.count() < rows.end() ? &rows.live() : nullptr;
    if (rows.count() < rows.whole().count() && scan_ && scan_->partitions() > 1)
      parameters.unfiltered = &rows.whole().live();
    parameters.effort = recipe_.plan->effort;
    parameters.cost = options.cost;
    absl::FixedArray<float> scores((end - begin) * k);
    absl::FixedArray<faiss::idx_t> labels(scores.size());
    const float* unit = queries.unit[begin].data();
    if (scan_) {
      scan_->search(end - begin, unit, k, scores.data(), labels.data(), &parameters);
    } else {
      factory_->Search(end - begin, unit, k, scores.data(), labels.data(), parameters);
    }
    for (size_t i = 0; i < scores.size(); ++i) {
      best[begin + i / k].Offer({static_cast<Row>(labels[i]), scores[i]});
    }
  };
  if (first_exact > 0) {
    ABSL_RETURN_IF_ERROR(
        task.ForEachSlice(count, QueriesPerSlice(count, scan_.get()), search_index));
  }
  ABSL_RETURN_IF_ERROR(scorer.OfferAll(rows.live(), first_exact, best, task));
  for (size_t q = 0; q < count; ++q) results[q] = std::move(best[q]).Sorted();
  return results;
}

}  // namespace isotrope
