// Which part of a version's index answers each query.
#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/status/status_macros.h"
#include "lib/shard/version_index.h"

namespace isotrope {
namespace {

constexpr size_t kRowsAScanRescores = 512;
constexpr size_t kCodesPerVector = 48;  // In the time that each takes to read.
// A walk takes at least about this many estimates for each hit, more as fewer rows are allowed.
constexpr size_t kEstimatesPerHit = 24;
constexpr size_t kWalksPerSlice = 8;
// The plan's margin was measured with the scan's partitions, whose codes are closer.
constexpr float kMarginPastGraph = 3;

// How many queries share one pass over the codes. Each scans only some of the partitions, so it
// takes many more before they meet in the same ones.
size_t QueriesPerSlice(size_t queries, const ScanIndex* scan) {
  if (scan == nullptr || scan->partitions() == 1) return 16;
  return std::clamp<size_t>(queries / 4, 16, 512);
}

}  // namespace

// One call of Search().
class VersionIndex::Searcher {
 public:
  Searcher(const VersionIndex& index, const Rows& rows, const MappedQueries& queries,
           const Scorer& scorer, size_t k, SearchCost* cost)
      : index_(index),
        rows_(rows),
        unit_(queries.unit),
        k_(k),
        best_(unit_.rows(), TopK(k, scorer)) {
    parameters_.judge = &scorer;
    parameters_.allowed = rows.count() < rows.end() ? &rows.live() : nullptr;
    parameters_.effort = index.recipe_.plan->effort;
    parameters_.cost = cost;
  }

  bool CanUseIndex() const {
    // After a mass deletion the neighbours lie further out than the plan allows for.
    // And a plan measured on a handful of rows says nothing about many.
    const size_t planned = index_.recipe_.plan->rows;
    const size_t population = rows_.whole().count();
    if (population < planned / 4 || (planned < 1024 && population > 2 * planned)) return false;
    if (rows_.count() == population) return true;
    // FAISS's indexes lose recall under a filter. The scan reads every code of a partition,
    // matching or not, so a few matches are cheaper to score one by one.
    return index_.scan_ && rows_.count() > kRowsAScanRescores + population / kCodesPerVector;
  }

  absl::Status SearchIndex(Task& task) {
    std::vector<size_t> left(unit_.rows());
    std::iota(left.begin(), left.end(), 0);
    if (CanWalk()) {
      ABSL_RETURN_IF_ERROR(Walk(left, task));
    }
    SearchParameters parameters = parameters_;
    const ScanIndex* scan = index_.scan_.get();
    if (rows_.count() < rows_.whole().count() && scan != nullptr && scan->partitions() > 1) {
      parameters.unfiltered = &rows_.whole().live();
    }
    return Offer(scan, left, parameters, task);
  }

  std::vector<TopK>& best() { return best_; }

 private:
  bool CanWalk() const {
    if (!index_.graph_ || parameters_.effort.slack == 0) return false;
    const size_t vertices_per_match = index_.graph_->rows().size() / rows_.count();
    return kEstimatesPerHit * std::max<size_t>(k_, 10) * std::max<size_t>(vertices_per_match, 1) <=
           parameters_.effort.longest_walk;
  }

  // Leaves in `queries` those that the graph gave up on.
  absl::Status Walk(std::vector<size_t>& queries, Task& task) {
    SearchParameters parameters = parameters_;
    parameters.judged = queries;
    ABSL_RETURN_IF_ERROR(
        task.ForEachSlice(queries.size(), kWalksPerSlice, [&](size_t q, size_t end) {
          for (; q < end; ++q) {
            if (auto found = index_.graph_->Search(unit_[q], q, k_, parameters)) {
              best_[q] = *std::move(found);
            }
          }
        }));
    const auto answered =
        std::ranges::stable_partition(queries, [&](size_t q) { return !best_[q].full(); });
    if (index_.past_graph_->ntotal > 0) {
      parameters.effort.margin = kMarginPastGraph;
      parameters.known = best_;
      ABSL_RETURN_IF_ERROR(Offer(index_.past_graph_.get(), answered, parameters, task));
    }
    queries.erase(answered.begin(), answered.end());
    return absl::OkStatus();
  }

  // Offers these queries what `scan` finds, or without one, the FAISS index.
  absl::Status Offer(const ScanIndex* scan, std::span<const size_t> queries,
                     const SearchParameters& shared, Task& task) {
    const auto search = [&](size_t begin, size_t end) {
      SearchParameters parameters = shared;
      const auto& some = parameters.judged = queries.subspan(begin, end - begin);
      Matrix unit(some.size(), unit_.cols());
      for (size_t i = 0; i < some.size(); ++i) std::ranges::copy(unit_[some[i]], unit[i].begin());
      absl::FixedArray<float> scores(some.size() * k_);
      absl::FixedArray<faiss::idx_t> labels(scores.size());
      if (scan != nullptr) {
        scan->search(std::ssize(some), unit.data(), k_, scores.data(), labels.data(), &parameters);
      } else {
        index_.factory_->Search(some.size(), unit.data(), k_, scores.data(), labels.data(),
                                parameters);
      }
      for (size_t i = 0; i < scores.size(); ++i) {
        best_[some[i / k_]].Offer({static_cast<Row>(labels[i]), scores[i]});
      }
    };
    return task.ForEachSlice(queries.size(), QueriesPerSlice(queries.size(), scan), search);
  }

  const VersionIndex& index_;
  const Rows& rows_;
  const Matrix& unit_;
  const size_t k_;
  SearchParameters parameters_;
  std::vector<TopK> best_;
};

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
  Searcher searcher(*this, rows, queries, scorer, k, options.cost);
  const Row first_exact = !options.exact && searcher.CanUseIndex() ? indexed_end_ : 0;
  if (first_exact > 0) {
    ABSL_RETURN_IF_ERROR(searcher.SearchIndex(task));
  }
  ABSL_RETURN_IF_ERROR(scorer.OfferAll(rows.live(), first_exact, searcher.best(), task));
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(count, SliceFor(4096 * k), [&](size_t q, size_t end) {
    for (; q < end; ++q) results[q] = std::move(searcher.best()[q]).Sorted();
  }));
  return results;
}

}  // namespace isotrope
