#include "lib/service/query_history.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/kernel/discrepancy.h"
#include "lib/service/drift.h"

namespace isotrope {
namespace {

constexpr size_t kQueriesInBlock = 16;
constexpr size_t kRecentBlocks = 64;
constexpr size_t kRecordsForWidth = 256;

kernel::FourierFeatures FeaturesOf(const stored::QueryHistory& history, size_t dimension) {
  return {dimension, history.width(), kDriftFeatures, /*seed=*/0};
}

std::vector<VectorRef> QueryVectors(const auto& queries) {
  std::vector<VectorRef> vectors;
  for (const v1::UnusualQuery& query : queries) vectors.push_back(VectorRef::Of(query.vector()));
  return vectors;
}

// Moves the oldest recent block to the earlier ones, by reservoir sampling.
void RetireOldest(stored::QueryHistory& history) {
  history.set_retired(history.retired() + 1);
  const uint64_t place = Random(history.retired()).Below(history.retired());
  if (history.retired() <= kernel::kMostBlocks) {
    *history.add_earlier() = history.recent(0);
  } else if (place < kernel::kMostBlocks) {
    *history.mutable_earlier(static_cast<int>(place)) = history.recent(0);
  }
  history.mutable_recent()->DeleteSubrange(0, 1);
}

stored::QueryBlock& OpenBlock(stored::QueryHistory& history) {
  if (history.recent().empty() || history.recent().rbegin()->count() == kQueriesInBlock) {
    if (std::cmp_greater(history.recent_size(), kRecentBlocks)) RetireOldest(history);
    history.add_recent()->mutable_sum()->resize(kDriftFeatures, 0);
  }
  return *history.mutable_recent()->rbegin();
}

struct QuerySides {
  // Until the history is full, the recent side is its later half.
  static absl::StatusOr<QuerySides> Of(const stored::QueryHistory& history) {
    std::vector<kernel::Block> blocks;
    size_t seen = 0;
    for (const auto* part : {&history.earlier(), &history.recent()}) {
      for (const stored::QueryBlock& block : *part) {
        seen += block.count();
        if (block.count() == kQueriesInBlock) blocks.emplace_back().Add(block.count(), block.sum());
      }
    }
    const size_t recent = std::min(blocks.size() / 2, kRecentBlocks);
    if (recent < kernel::kFewestBlocks) {
      return Unmet("too few queries to judge drift: ", seen, " have been sampled, and it takes ",
                   2 * kernel::kFewestBlocks * kQueriesInBlock);
    }
    const auto split = blocks.end() - static_cast<ptrdiff_t>(recent);
    return QuerySides{{blocks.begin(), split}, {split, blocks.end()}};
  }

  std::vector<kernel::Block> earlier;
  std::vector<kernel::Block> recent;
};

}  // namespace

absl::Status AddToHistory(const Snapshot& snapshot, std::span<const v1::UnusualQuery> queries,
                          stored::QueryHistory& history) {
  const size_t dimension = snapshot.info->dimension;
  if (!queries.empty()) {
    if (history.width() == 0) {
      Task task;
      ABSL_ASSIGN_OR_RETURN(const auto sample, snapshot.Sample(kRecordsForWidth, /*seed=*/0, task));
      history.set_width(kernel::MedianWidth(VectorsOf(sample), dimension));
    }
    const Matrix mapped = FeaturesOf(history, dimension).MapUnit(QueryVectors(queries));
    for (size_t q = 0; q < mapped.rows(); ++q) {
      stored::QueryBlock& block = OpenBlock(history);
      block.set_count(block.count() + 1);
      float* sum = block.mutable_sum()->mutable_data();
      std::transform(mapped[q].begin(), mapped[q].end(), sum, sum, std::plus<>());
    }
  }
  const auto& policy = snapshot.catalogue->policy;
  const int wanted = policy ? static_cast<int>(policy->keep_queries()) : 0;
  auto& kept = *history.mutable_kept();
  if (wanted > 0) kept.Add(queries.begin(), queries.end());
  kept.DeleteSubrange(0, std::max(kept.size() - wanted, 0));
  return absl::OkStatus();
}

absl::StatusOr<v1::Drift> DriftOfQueries(const stored::QueryHistory& history, v1::DriftTest test) {
  ABSL_ASSIGN_OR_RETURN(const QuerySides sides, QuerySides::Of(history));
  test.clear_group_field();
  test.set_width(history.width());
  v1::Drift drift = JudgeDrift(kernel::Discrepancy::Between(sides.earlier, sides.recent), test);
  drift.set_comparison(v1::DRIFT_COMPARISON_QUERIES);
  drift.set_reference_count(sides.earlier.size() * kQueriesInBlock);
  drift.set_new_count(sides.recent.size() * kQueriesInBlock);
  return drift;
}

absl::StatusOr<std::vector<v1::UnusualQuery>> MostUnusual(const stored::QueryHistory& history,
                                                          size_t dimension, size_t count,
                                                          Task& task) {
  ABSL_ASSIGN_OR_RETURN(const QuerySides sides, QuerySides::Of(history));
  std::vector<v1::UnusualQuery> queries(history.kept().begin(), history.kept().end());
  ABSL_ASSIGN_OR_RETURN(const std::vector<float> scores,
                        kernel::Discrepancy::Between(sides.earlier, sides.recent)
                            .Witness(FeaturesOf(history, dimension), QueryVectors(queries), task));
  for (size_t q = 0; q < queries.size(); ++q) queries[q].set_score(scores[q]);
  std::ranges::stable_sort(queries, std::greater<>(), &v1::UnusualQuery::score);
  queries.resize(std::min(count, queries.size()));
  return queries;
}

}  // namespace isotrope
