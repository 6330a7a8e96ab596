#include "lib/eval/exact.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/synchronization/mutex.h"

namespace isotrope::eval {
namespace {

// Enough queries to pay for reading a row, and few enough to stay in the second cache.
constexpr size_t kQueriesAtOnce = 512;

// Offers every row to some queries, whose `directions` are W^T y.
absl::Status Scan(const Contender& contender, const Library& library,
                  std::span<const Query> queries, const Matrix& directions,
                  std::span<Ranking> rankings, Task& task) {
  const simd::PackedMatrix packed(directions);
  absl::Mutex mu;  // Guards `rankings`.
  const auto scan = [&](size_t begin, size_t end) {
    Matrix rows(end - begin, library.dimension);
    for (size_t row = begin; row < end; ++row) {
      contender.transform->Centre(library.vectors[row], Side::kRecord, rows[row - begin].data());
      simd::Scale(rows[row - begin], contender.inverse_norms()[row]);
    }
    Matrix cosines(rows.rows(), queries.size());
    packed.Multiply(rows.data(), rows.rows(), cosines.data());

    std::vector<float> bars(queries.size());
    std::vector<float> margins(queries.size());
    absl::MutexLock lock(mu);
    std::ranges::transform(rankings, bars.begin(), &Ranking::bar);
    for (Row row = begin; row < end; ++row) {
      const std::span<const float> of_row = cosines[row - begin];
      simd::ScaleAndShift(of_row.data(), 1, bars, margins.data());
      for (const uint32_t q : simd::IndicesFrom(margins, 0)) {
        if (queries[q].row == row || !library.ids[row].starts_with(queries[q].prefix)) continue;
        rankings[q].Offer({of_row[q], library.documents[row], row});
      }
    }
  };
  const size_t slice = SliceFor((queries.size() + 32) * library.dimension, /*least=*/96);
  return task.ForEachSlice(library.vectors.size(), slice, scan);
}

}  // namespace

absl::StatusOr<Rankings> RankAll(const Contender& contender, const Testbed& testbed, size_t depth,
                                 Task& task) {
  Rankings rankings(testbed.queries.size(), Ranking(depth));
  if (rankings.empty()) return rankings;
  ABSL_ASSIGN_OR_RETURN(const MappedQueries mapped,
                        MapQueries(*contender.transform, testbed.queries, task));
  ABSL_RETURN_IF_ERROR(contender.norms->CoverAll(task));
  const size_t dimension = testbed.library->dimension;
  for (size_t first = 0; first < rankings.size(); first += kQueriesAtOnce) {
    const size_t count = std::min(kQueriesAtOnce, rankings.size() - first);
    const auto some = mapped.directions.values().subspan(first * dimension, count * dimension);
    ABSL_RETURN_IF_ERROR(Scan(contender, *testbed.library,
                              std::span(testbed.queries).subspan(first, count),
                              Matrix({some.begin(), some.end()}, dimension),
                              std::span(rankings).subspan(first, count), task));
  }
  return rankings;
}

absl::StatusOr<Rankings> RankAmong(const Contender& contender, const Testbed& testbed,
                                   std::span<const std::vector<Row>> lists, size_t depth,
                                   Task& task) {
  const Library& library = *testbed.library;
  ABSL_ASSIGN_OR_RETURN(const MappedQueries mapped,
                        MapQueries(*contender.transform, testbed.queries, task));
  Rankings rankings(lists.size(), Ranking(depth));
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(lists.size(), 8, [&](size_t begin, size_t end) {
    for (size_t q = begin; q < end; ++q) {
      std::vector<VectorRef> vectors;
      for (const Row row : lists[q]) vectors.push_back(library.vectors[row]);
      std::vector<float> dots(vectors.size());
      contender.transform->Project(vectors, mapped.directions[q].data(), 1, dots.data());
      for (size_t i = 0; const Row row : lists[q]) {
        rankings[q].Offer(
            {dots[i++] * contender.inverse_norms()[row], library.documents[row], row});
      }
    }
  }));
  return rankings;
}

absl::StatusOr<std::vector<double>> PairCosines(const Transform& transform, const Testbed& testbed,
                                                Task& task) {
  std::vector<double> cosines(testbed.pairs.size());
  const auto score = [&](size_t begin, size_t end) {
    std::vector<VectorRef> ends;
    for (const Pair& pair : std::span(testbed.pairs).subspan(begin, end - begin)) {
      ends.push_back(testbed.library->vectors[pair.first]);
      ends.push_back(testbed.library->vectors[pair.second]);
    }
    const Matrix unit = transform.MapRecords(ends).unit;
    for (size_t i = 0; i < end - begin; ++i) {
      cosines[begin + i] = simd::Dot(unit[2 * i], unit[2 * i + 1]);
    }
  };
  ABSL_RETURN_IF_ERROR(
      task.ForEachSlice(cosines.size(), SliceFor(2 * transform.cost(), /*least=*/24), score));
  return cosines;
}

}  // namespace isotrope::eval
