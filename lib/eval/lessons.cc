#include "lib/eval/lessons.h"

#include <algorithm>
#include <numbers>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/transform/batches.h"

namespace isotrope::eval {
namespace {

// More add little, since they all share the query's own noise.
constexpr size_t kAnswersPerQuery = 8;

using Related = std::pair<VectorRef, VectorRef>;

void AddAnswers(const Testbed& testbed, const Query& query, std::vector<Related>& related) {
  const Library& library = *testbed.library;
  const auto& relevant = query.answers->relevant;
  // Queries that share their answers start at different ones.
  const uint64_t start = HashId(query.id) >> 8;
  for (size_t i = 0, taken = 0; i < relevant.size() && taken < kAnswersPerQuery; ++i) {
    // Nothing says which of a document's chunks answers, so take the nearest.
    const Row row = std::ranges::max(
        library.RowsOf(relevant[(start + i) % relevant.size()].document), {}, [&](Row chunk) {
          const auto [values, inverse_length] = library.vectors[chunk];
          return inverse_length *
                 simd::Dot({query.vector.values, library.dimension}, {values, library.dimension});
        });
    if (row == query.row || std::ranges::binary_search(testbed.withheld, row)) continue;
    related.emplace_back(query.vector, library.vectors[row]);
    ++taken;
  }
}

std::vector<Related> RelatedVectors(const Testbed& testbed) {
  std::vector<Related> related;
  for (const Query& query : testbed.queries) AddAnswers(testbed, query, related);
  std::vector<Pair> pairs = testbed.pairs;
  std::ranges::stable_sort(pairs, std::greater(), &Pair::score);
  for (const Pair& pair : pairs | std::views::take(pairs.size() / 4)) {
    related.emplace_back(testbed.library->vectors[pair.first],
                         testbed.library->vectors[pair.second]);
  }
  return related;
}

}  // namespace

absl::StatusOr<Lessons> Learn(const Testbed& testbed, Scaling scaling, Task& task) {
  const size_t dimension = testbed.library->dimension;
  Lessons lessons;
  std::vector<VectorRef> queries;
  for (const Query& query : testbed.queries) {
    if (query.side() == Side::kQuery) queries.push_back(query.vector);
  }
  if (!queries.empty()) {
    ABSL_ASSIGN_OR_RETURN(const Moments moments, MomentsOf(queries, dimension, scaling, task));
    for (const double sum : moments.sum()) {
      lessons.query_mean.push_back(sum / static_cast<double>(queries.size()));
    }
  }

  const std::vector<Related> related = RelatedVectors(testbed);
  std::set<const float*> ends;
  for (const auto& [a, b] : related) ends.insert({a.values, b.values});
  lessons.independent = std::min(related.size(), ends.size());

  const auto factor = [&](const VectorRef& vector) {
    return (scaling == Scaling::kUnitLength ? vector.inverse_length : 1) /
           std::numbers::sqrt2_v<float>;
  };
  const auto read = [&](size_t begin, size_t end) {
    Matrix differences(end - begin, dimension);
    for (size_t i = 0; const auto& [a, b] : std::span(related).subspan(begin, end - begin)) {
      const std::span<float> row = differences[i++];
      std::copy_n(b.values, dimension, row.data());
      simd::Scale(row, factor(b));
      simd::ScaleAndShift(a.values, factor(a), row, row.data());
    }
    return differences;
  };
  ABSL_ASSIGN_OR_RETURN(lessons.differences,
                        Moments::Of(related.size(), dimension, Scaling::kAsGiven, read, task));
  return lessons;
}

}  // namespace isotrope::eval
