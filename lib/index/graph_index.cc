#include "lib/index/graph_index.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/status/status_macros.h"
#include "lib/index/pursuit.h"
#include "lib/index/shortlist.h"

namespace isotrope {
namespace {

constexpr size_t kRowsForOrigin = 2048;
constexpr size_t kLeastWidth = 10;  // What the planner measures.
constexpr float kErrorsToRescore = 3;

}  // namespace

absl::StatusOr<GraphIndex> GraphIndex::Build(size_t dimension, std::vector<Row> rows, Reader read,
                                             size_t cost, Task& task) {
  const simd::Rotation rotation(dimension);
  const Matrix first = read(std::span(rows).first(std::min(rows.size(), kRowsForOrigin)));
  std::vector<float> mean(dimension);
  for (size_t i = 0; i < first.rows(); ++i) {
    for (size_t j = 0; j < dimension; ++j)
      mean[j] += first[i][j] / static_cast<float>(first.rows());
  }
  std::vector<float> origin(rotation.padded_dimension());
  rotation.Apply(mean, origin.data());

  auto codes = std::make_unique<simd::LevelCodes>(std::move(origin), rows.size());
  std::vector<uint8_t> fits(rows.size());
  const auto encode = [&](size_t begin, size_t end) {
    const Matrix vectors = read(std::span(rows).subspan(begin, end - begin));
    std::vector<float> rotated(rotation.padded_dimension());
    for (size_t i = begin; i < end; ++i) {
      rotation.Apply(vectors[i - begin], rotated.data());
      fits[i] = codes->Set(i, rotated);
    }
  };
  ABSL_RETURN_IF_ERROR(
      task.ForEachSlice(rows.size(), SliceFor(cost + 128 * dimension, 24), encode));
  std::vector<Vertex> kept;
  for (Vertex vertex = 0; vertex < rows.size(); ++vertex) {
    if (fits[vertex]) kept.push_back(vertex);
  }
  if (kept.empty()) kept.push_back(0);  // A lone vertex is always scored exactly.
  codes->KeepOnly(kept);
  std::ranges::transform(kept, rows.begin(), [&](Vertex vertex) { return rows[vertex]; });
  rows.resize(kept.size());

  std::vector<Vertex> as_written(rows.size());
  std::iota(as_written.begin(), as_written.end(), 0);
  std::ranges::sort(as_written, {}, [&](Vertex vertex) { return rows[vertex]; });
  ABSL_ASSIGN_OR_RETURN(auto graph, Graph::Build(std::move(codes), as_written, task));
  return GraphIndex(dimension, std::move(graph), std::move(rows));
}

GraphIndex::GraphIndex(size_t dimension, std::shared_ptr<const Graph> graph, std::vector<Row> rows)
    : rotation_(dimension),
      graph_(std::move(graph)),
      rows_(std::move(rows)),
      has_gaps_(std::ranges::count(rows_, kNoRow) > 0) {}

std::optional<TopK> GraphIndex::Search(std::span<const float> query, size_t number, size_t k,
                                       const SearchParameters& parameters) const {
  thread_local Pursuit pursuit;
  const simd::LevelCodes& codes = graph_->codes();
  absl::FixedArray<float, 2048> rotated(rotation_.padded_dimension());
  rotation_.Apply(query, rotated.data());

  const auto is_wanted = [&](Vertex vertex) {
    do {
      const Row row = rows_[vertex];
      if (row != kNoRow && (parameters.allowed == nullptr || parameters.allowed->contains(row))) {
        return true;
      }
    } while ((vertex = graph_->TwinOf(vertex)) != 0);
    return false;
  };
  // One more than k, since it may meet the query's own record.
  Walk::Limits limits{std::max(k, kLeastWidth) + 1, parameters.effort.slack,
                      parameters.effort.longest_walk};
  if (has_gaps_ || parameters.allowed != nullptr) limits.is_wanted.emplace(is_wanted);
  const bool arrived = pursuit.Run(*graph_, rotated, limits);
  if (parameters.cost != nullptr) parameters.cost->walked += pursuit.estimates();
  if (!arrived) return std::nullopt;
  const Walk& walk = pursuit.walk();

  // Only those near the best can enter, and looking up the others' rows would miss the cache.
  const float least =
      walk.last_of_best() - 2 * kErrorsToRescore * codes.ErrorAt(walk.last_of_best());
  Shortlist shortlist(k, number, parameters);
  auto promising =
      walk.trail() | std::views::filter([&](ScoredVertex step) { return step.score >= least; });
  for (const ScoredVertex step : promising) __builtin_prefetch(&rows_[step.vertex]);
  for (auto [estimate, vertex] : promising) {
    const float bound = estimate + kErrorsToRescore * codes.ErrorAt(estimate);
    do {
      if (rows_[vertex] != kNoRow) shortlist.Add(rows_[vertex], bound);
    } while ((vertex = graph_->TwinOf(vertex)) != 0);
  }
  TopK best = std::move(shortlist).Finish();
  return best.full() ? std::optional(std::move(best)) : std::nullopt;
}

}  // namespace isotrope
