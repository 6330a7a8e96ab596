#include "lib/api/statistics.h"

#include <array>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/random_pairs.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

constexpr std::array kDefaultQuantiles = {0.001, 0.01, 0.05, 0.5, 0.95, 0.99, 0.999};
constexpr size_t kDefaultBins = 40;
constexpr VersionNumber kAsStored = 0;

// Under kRawVersion, which need not be loaded, that of the stored vectors at unit length.
absl::StatusOr<std::shared_ptr<const Diagnosis>> DiagnosisOf(const Snapshot& snapshot,
                                                             VersionNumber version, Task& task) {
  return snapshot.diagnoses.Get(version, [&]() -> absl::StatusOr<Diagnosis> {
    if (version > kRawVersion) {
      ABSL_ASSIGN_OR_RETURN(const auto corpus, snapshot.CorpusUnder(version, task));
      return Diagnosis::Of(*corpus->moments);
    }
    const Scaling scaling = version == kAsStored ? Scaling::kAsGiven : Scaling::kUnitLength;
    ABSL_ASSIGN_OR_RETURN(const auto moments, snapshot.StoredMoments(scaling, task));
    return Diagnosis::Of(*moments);
  });
}

v1::Cause CauseOf(const Diagnosis& diagnosis) {
  if (diagnosis.dominant_axes == 0)
    return diagnosis.large_mean ? v1::CAUSE_MEAN : v1::CAUSE_NEITHER;
  return diagnosis.large_mean ? v1::CAUSE_BOTH : v1::CAUSE_DOMINANT_AXES;
}

}  // namespace

absl::Status Diagnose(Call call, const v1::DiagnoseRequest& request,
                      v1::DiagnoseResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr whole, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *whole, request));
  const Snapshot* snapshot = &scope.matching();
  VersionNumber number = kAsStored;
  if (!request.version().empty()) {
    ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(request.version()));
    number = version->number();
  }
  ABSL_ASSIGN_OR_RETURN(const auto diagnosis, DiagnosisOf(*snapshot, number, call.task));
  std::shared_ptr<const Diagnosis> telling = diagnosis;
  if (number == kAsStored && diagnosis->uneven_lengths) {
    // Vectors that differ only in length have no spectrum at unit length.
    telling = DiagnosisOf(*snapshot, kRawVersion, call.task).value_or(diagnosis);
    ABSL_RETURN_IF_ERROR(call.task.Check());
  }
  const auto& cumulative = diagnosis->cumulative_explained_variance;
  response.set_count(diagnosis->rows);
  response.set_dimension(diagnosis->eigenvalues.size());
  response.set_mean_vector_norm(diagnosis->mean_vector_norm);
  response.set_average_norm(diagnosis->average_norm);
  response.mutable_eigenvalues()->Assign(diagnosis->eigenvalues.begin(),
                                         diagnosis->eigenvalues.end());
  response.mutable_cumulative_explained_variance()->Assign(cumulative.begin(), cumulative.end());
  response.set_participation_ratio(diagnosis->participation_ratio);
  response.set_rank(diagnosis->rank);
  response.set_cause(CauseOf(*telling));
  response.set_reading(absl::StrCat(telling == diagnosis
                                        ? ""
                                        : "The vectors' lengths vary widely, which cosine ignores, "
                                          "so this reading is of them at unit length. ",
                                    telling->Reading()));
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

absl::Status GetStatistics(Call call, const v1::GetStatisticsRequest& request,
                           v1::GetStatisticsResponse& response) {
  const size_t bins = request.has_bins() ? request.bins() : kDefaultBins;
  ABSL_RETURN_IF_ERROR(CheckRange("bins", bins, 1, limits::kBins));
  std::span<const double> probabilities = request.quantiles();
  if (probabilities.empty()) probabilities = kDefaultQuantiles;
  ABSL_RETURN_IF_ERROR(
      CheckRange("the number of quantiles", probabilities.size(), 1, limits::kBins));
  for (const double p : probabilities) {
    ABSL_RETURN_IF_ERROR(CheckBetween("a quantile", p, 0, 1));
  }
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *snapshot, request));
  ABSL_ASSIGN_OR_RETURN(
      const RandomPairs pairs,
      RandomPairs::Measure(scope, scope.matching(), PairChoice::Of(request), call.task));

  const PairDistribution& distribution = *pairs.distribution;
  pairs.Describe(response);
  for (const double probability : probabilities) {
    v1::Quantile& quantile = *response.add_quantiles();
    quantile.set_probability(probability);
    quantile.set_cosine(distribution.Quantile(probability));
  }
  v1::Histogram& histogram = *response.mutable_histogram();
  histogram.set_low(distribution.Quantile(0));
  histogram.set_high(distribution.Quantile(1));
  for (const uint64_t count : distribution.Histogram(bins)) histogram.add_counts(count);
  if (pairs.baseline.has_z()) {
    response.set_share_above_3_sigma(distribution.ShareFrom(pairs.baseline.CosineAt(3)));
  }
  response.set_count(scope.matching().count());
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

}  // namespace isotrope::api
