#include "lib/shard/version_index.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/shard/sample.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

std::shared_ptr<const ScanIndex> Appended(const ScanIndex& scan, const ScanIndex::Codes& codes,
                                          std::span<const Row> rows) {
  auto grown = std::make_shared<ScanIndex>(scan);
  grown->Append(codes, rows);
  return grown;
}

}  // namespace

absl::StatusOr<VersionIndex> VersionIndex::Build(Recipe recipe, const Rows& rows, Task& task,
                                                 std::optional<IndexImage> image) {
  VersionIndex index(std::move(recipe));
  const Transform& transform = *index.recipe_.transform;
  const Plan& plan = *index.recipe_.plan;
  if (plan.scans()) {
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
  if (image) index.Restore(*image, rows);
  ABSL_ASSIGN_OR_RETURN(index, index.Extended(rows, task));
  if (plan.method == kGraphMethod) {
    ABSL_RETURN_IF_ERROR(index.AddGraph(rows, image ? &*image : nullptr, task));
  }
  return index;
}

absl::StatusOr<VersionIndex> VersionIndex::WithGraph(const Rows& rows, Task& task) const {
  auto plan = std::make_shared<Plan>(*recipe_.plan);
  plan->method = kGraphMethod;
  VersionIndex next = With({recipe_.transform, std::move(plan)});
  ABSL_RETURN_IF_ERROR(next.AddGraph(rows, /*image=*/nullptr, task));
  return next;
}

absl::Status VersionIndex::AddGraph(const Rows& rows, const IndexImage* image, Task& task) {
  const Transform& transform = *recipe_.transform;
  const size_t dimension = transform.output_dimension();
  if (image != nullptr && image->graph != nullptr) {
    graph_ = std::make_shared<GraphIndex>(dimension, image->graph, image->RowsOfVertices(rows));
  } else {
    saved_end_ = std::make_shared<std::atomic<Row>>();
    const Row end = rows.FirstAfter(recipe_.plan->revision);
    std::vector<Row> shuffled;
    for (const auto [ticket, row] : DrawSample(rows, rows.live(), rows.count(), /*seed=*/0)) {
      if (row < end) shuffled.push_back(row);
    }
    if (shuffled.empty()) return absl::OkStatus();
    const auto read = [&](std::span<const Row> some) {
      return transform.MapRecords(rows.Vectors(some)).unit;
    };
    ABSL_ASSIGN_OR_RETURN(GraphIndex graph, GraphIndex::Build(dimension, std::move(shuffled), read,
                                                              transform.cost(), task));
    graph_ = std::make_shared<GraphIndex>(std::move(graph));
  }
  const std::span<const float> origin = graph_->graph()->codes().origin();
  past_graph_ =
      std::make_shared<ScanIndex>(dimension, Matrix({origin.begin(), origin.end()}, origin.size()));
  RowSet others = rows.live();
  for (const Row row : graph_->rows()) others.remove(row);
  ABSL_ASSIGN_OR_RETURN(
      *this, Encoded(rows, RowsBetween(others, 0, rows.end()), /*for_scan=*/false, task));
  return absl::OkStatus();
}

IndexImage VersionIndex::ImageOfGraph(const Rows& rows) const {
  IndexImage image;
  if (graph_) image.SetGraph(*graph_, rows);
  return image;
}

absl::StatusOr<IndexImage> VersionIndex::TakeImage(const Rows& rows, Task& task) const {
  IndexImage image = ImageOfGraph(rows);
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

void VersionIndex::Restore(IndexImage& image, const Rows& rows) {
  const std::vector<Row> known = image.KeepLive(rows);
  if (known.empty()) return;
  *saved_end_ = end_ = known.back() + 1;
  inverse_norms_.Grow(end_);
  for (size_t i = 0; i < known.size(); ++i) inverse_norms_[known[i]] = image.inverse_norms[i];
  if (scan_) {
    scan_ = Appended(*scan_, image.codes, known);
    indexed_end_ = end_;
  }
  if (image.moments) moments_->Publish(RowSet(known.size(), known.data()), image.moments);
}

absl::StatusOr<VersionIndex> VersionIndex::Extended(const Rows& rows, Task& task) const {
  return Encoded(rows, RowsBetween(rows.live(), end_, rows.end()), /*for_scan=*/true, task);
}

absl::StatusOr<VersionIndex> VersionIndex::Encoded(const Rows& rows, std::span<const Row> added,
                                                   bool for_scan, Task& task) const {
  VersionIndex next = *this;
  next.end_ = rows.end();
  if (added.empty()) return next;

  const Transform& transform = *recipe_.transform;
  const ScanIndex* scan = for_scan ? scan_.get() : nullptr;
  next.inverse_norms_.Grow(rows.end());
  ScanIndex::Codes codes = scan ? scan->NewCodes(added.size()) : ScanIndex::Codes();
  ScanIndex::Codes past = past_graph_ ? past_graph_->NewCodes(added.size()) : ScanIndex::Codes();
  const size_t slice = SliceFor(transform.cost() + (scan_ ? scan_->encode_cost() : 0), 24);
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(added.size(), slice, [&](size_t begin, size_t end) {
    const MappedRecords mapped =
        transform.MapRecords(rows.Vectors(added.subspan(begin, end - begin)));
    for (size_t i = begin; for_scan && i < end; ++i) {
      next.inverse_norms_[added[i]] = mapped.inverse_norms[i - begin];
    }
    if (scan) scan->Encode(mapped.unit.data(), begin, end, codes);
    if (past_graph_) past_graph_->Encode(mapped.unit.data(), begin, end, past);
  }));
  if (scan) {
    next.scan_ = Appended(*scan, codes, added);
    next.indexed_end_ = next.end_;
  }
  if (past_graph_) next.past_graph_ = Appended(*past_graph_, past, added);
  return next;
}

VersionIndex VersionIndex::With(Recipe recipe) const {
  VersionIndex next = *this;
  next.recipe_ = std::move(recipe);
  if (next.recipe_.plan->method != kGraphMethod) {
    next.graph_ = nullptr;
    next.past_graph_ = nullptr;
  }
  if (next.recipe_.plan->method == kExactMethod) {
    next.scan_ = nullptr;
    next.factory_ = nullptr;
    next.indexed_end_ = 0;
  }
  return next;
}

VersionIndex VersionIndex::AtEffort(Effort effort) const {
  auto plan = std::make_shared<Plan>(*recipe_.plan);
  plan->effort = effort;
  return With({recipe_.transform, std::move(plan)});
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

size_t VersionIndex::bytes() const {
  return end_ * sizeof(float) + (scan_ ? scan_->bytes() : 0) +
         (graph_ ? graph_->bytes() + past_graph_->bytes() : 0);
}

}  // namespace isotrope
