#include "lib/shard/trial.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "lib/base/hash.h"
#include "lib/shard/sample.h"

namespace isotrope {
namespace {

constexpr size_t kRecordQueries = 288;
constexpr size_t kBlendQueries = 96;
constexpr size_t kRecordsPerBlend = 64;
constexpr uint64_t kSeed = 0x747269616c;  // Not the seed of the sample that places the centres.

// One of each vector: a record with ten copies would be a query that no index can miss.
std::vector<Row> SomeRecords(const Rows& rows, size_t most) {
  absl::flat_hash_set<std::string_view> taken;
  std::vector<Row> drawn;
  for (const Drawn& one : DrawSample(rows, rows.live(), kBlendQueries * kRecordsPerBlend, kSeed)) {
    const auto* bytes = reinterpret_cast<const char*>(rows.vector(one.row).values);
    if (taken.emplace(bytes, rows.dimension() * sizeof(float)).second) drawn.push_back(one.row);
    if (drawn.size() == most) break;
  }
  return drawn;
}

}  // namespace

absl::StatusOr<Trial> Trial::OfRecords(const VersionIndex& index, const Rows& rows, Task& task) {
  const std::vector<Row> drawn = SomeRecords(rows, kRecordQueries);
  Trial trial(rows);
  ABSL_RETURN_IF_ERROR(trial.Prepare(index, rows.Vectors(drawn), drawn, task));
  return trial;
}

absl::StatusOr<Trial> Trial::OfBlends(const VersionIndex& index, const Rows& rows, Task& task) {
  return OfSums(index, rows, std::vector(kBlendQueries, kNoRow), /*share=*/0, task);
}

absl::StatusOr<Trial> Trial::OfParaphrases(const VersionIndex& index, const Rows& rows,
                                           Task& task) {
  return OfSums(index, rows, SomeRecords(rows, kRecordQueries),
                /*share=*/0.5, task);
}

absl::StatusOr<Trial> Trial::OfSums(const VersionIndex& index, const Rows& rows,
                                    std::span<const Row> subjects, float share, Task& task) {
  const std::vector<VectorRef> parts = rows.Vectors(SomeRecords(rows, SIZE_MAX));
  const bool normalize = index.recipe().transform->parameters().normalize;
  Matrix sums(parts.empty() ? 0 : subjects.size(), rows.dimension());
  std::vector<VectorRef> vectors;
  Random random(kSeed);
  for (size_t q = 0; q < sums.rows(); ++q) {
    const auto add = [&](const VectorRef& part, float weight) {
      if (normalize) weight *= part.inverse_length;
      for (size_t j = 0; j < sums.cols(); ++j) sums[q][j] += weight * part.values[j];
    };
    // The weights sum to 1 and their squares to about 1, which keeps the mean and the covariance.
    if (subjects[q] != kNoRow) add(rows.vector(subjects[q]), std::sqrt(share));
    for (size_t i = 0; i < kRecordsPerBlend; ++i) {
      const float spread = (i % 2 == 0 ? 1 : -1) * std::sqrt((1 - share) * kRecordsPerBlend);
      add(parts[random.Below(parts.size())], (1 - std::sqrt(share) + spread) / kRecordsPerBlend);
    }
    vectors.push_back(VectorRef::Of(sums[q]));
  }
  Trial trial(rows);
  ABSL_RETURN_IF_ERROR(trial.Prepare(index, vectors, subjects, task));
  return trial;
}

absl::Status Trial::Prepare(const VersionIndex& index, std::span<const VectorRef> vectors,
                            std::span<const Row> excluded, Task& task) {
  const Transform& transform = *index.recipe().transform;
  const std::vector<float> inverse_norms = transform.MapRecords(vectors).inverse_norms;
  std::vector<VectorRef> usable;
  for (size_t i = 0; i < vectors.size(); ++i) {
    if (inverse_norms[i] > 0 && transform.CheckLength(vectors[i]).ok()) {
      usable.push_back(vectors[i]);
      excluded_.push_back(excluded[i]);
    }
  }
  ABSL_ASSIGN_OR_RETURN(queries_, transform.MapQueries(usable, task));
  ABSL_ASSIGN_OR_RETURN(truth_, index.Search(*rows_, queries_, excluded_, {.exact = true}, task));
  return absl::OkStatus();
}

absl::StatusOr<Trial::Outcome> Trial::Run(const VersionIndex& index, Task& task) const {
  if (truth_.empty() || truth_.front().empty()) return Outcome();
  SearchCost cost;
  ABSL_ASSIGN_OR_RETURN(const auto found,
                        index.Search(*rows_, queries_, excluded_, {.cost = &cost}, task));
  double sum = 0;
  double sum_of_squares = 0;
  for (size_t q = 0; q < truth_.size(); ++q) {
    // By score, since one of several equal rows is as good as another.
    const auto good = [&](const Match& match) { return match.score >= truth_[q].back().score; };
    const double recall = static_cast<double>(std::ranges::count_if(found[q], good)) /
                          static_cast<double>(truth_[q].size());
    sum += recall;
    sum_of_squares += recall * recall;
  }
  const auto n = static_cast<double>(truth_.size());
  const auto mean = [n](size_t total) { return static_cast<double>(total) / n; };
  return Outcome{sum / n, std::sqrt(std::max(0.0, sum_of_squares - sum * sum / n)) / n,
                 mean(cost.scanned), mean(cost.rescored), mean(cost.walked)};
}

}  // namespace isotrope
