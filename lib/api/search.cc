#include <algorithm>
#include <optional>

#include "lib/api/access.h"
#include "lib/api/answer.h"
#include "lib/api/checks.h"
#include "lib/api/queries.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

absl::StatusOr<SearchOptions> OptionsOf(const v1::SearchRequest& request) {
  SearchOptions options{.exact = request.exact()};
  if (request.has_k()) options.k = request.k();
  ABSL_RETURN_IF_ERROR(CheckRange("k", options.k, 1, limits::kK));
  ABSL_RETURN_IF_ERROR(CheckFinite("min_z", request.min_z()));
  ABSL_RETURN_IF_ERROR(CheckBetween("min_cosine", request.min_cosine(), -1, 1));
  return options;
}

// The request's own z threshold and baseline, or else the collection's default for the version.
struct ZThreshold {
  ZThreshold(const v1::SearchRequest& request, const v1::VersionThreshold* by_default)
      : baseline(request.baseline()) {
    if (request.has_min_z()) {
      min_z = request.min_z();
    } else if (by_default != nullptr && !request.no_default_threshold() &&
               !request.has_min_cosine() && baseline.ByteSizeLong() == 0) {
      min_z = by_default->point().z();
      baseline = by_default->baseline();
    }
  }

  v1::BaselineChoice baseline;
  std::optional<double> min_z;
};

float RawCosine(const VectorRef& query, std::span<const float> record) {
  const float dot = simd::Dot({query.values, record.size()}, record);
  return std::clamp(dot * query.inverse_length * VectorRef::Of(record).inverse_length, -1.f, 1.f);
}

// Returns the bytes of the records that it copied.
size_t AddHits(const v1::SearchRequest& request, const Version& version, const VectorRef& query,
               const Baseline& baseline, std::span<const ScoredRecord> found,
               v1::SearchResult& result) {
  size_t bytes = 0;
  result.mutable_hits()->Reserve(static_cast<int>(found.size()));
  for (const auto& [record, cosine] : found) {
    if (result.has_min_z() && baseline.ZOf(cosine) < result.min_z()) break;
    // Compared as float32, so that a hit's own cosine works as a threshold that keeps it.
    if (request.has_min_cosine() && cosine < static_cast<float>(request.min_cosine())) break;
    v1::Hit& hit = *result.add_hits();
    hit.set_id(record.id);
    hit.set_cosine(cosine);
    hit.set_raw_cosine(version.transform().is_identity() ? cosine
                                                         : RawCosine(query, record.vector));
    if (baseline.has_z()) hit.set_z(baseline.ZOf(cosine));
    if (request.with_text()) hit.set_text(record.text);
    if (request.with_payload()) hit.set_payload(record.payload);
    bytes += hit.id().size() + hit.text().size() + hit.payload().size();
    if (bytes > limits::kReplyBytes) break;
  }
  result.set_out_of_reach(result.has_min_z() && result.min_z() > baseline.max_z());
  return bytes;
}

}  // namespace

absl::Status Answer(Call call, const Snapshot& snapshot, const Version& version,
                    const v1::SearchRequest& request, v1::SearchResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SearchOptions options, OptionsOf(request));
  if (request.queries_size() * std::min(options.k, snapshot.count()) > limits::kHits) {
    return Exhausted("queries times k", limits::kHits);
  }
  ABSL_ASSIGN_OR_RETURN(
      const Queries queries,
      Queries::Prepare(snapshot, version, SpanOf(request.queries()), request.encoder(), call.task));
  const ZThreshold threshold(request, snapshot.catalogue->ThresholdOf(version.number()));
  ABSL_ASSIGN_OR_RETURN(const Baselines baselines,
                        Baselines::Choose(snapshot, version, threshold.baseline,
                                          Baselines::Default::kQueryIfProvisional, call.task));
  ABSL_ASSIGN_OR_RETURN(const auto measured, queries.Measure(baselines, call.task));
  for (size_t q = 0; request.has_min_z() && q < queries.size(); ++q) {
    ABSL_RETURN_IF_ERROR(Baselines::RequireZ(measured[q]));
  }
  ABSL_ASSIGN_OR_RETURN(const auto found, snapshot.Search(version.number(), queries.mapped,
                                                          queries.ids, options, call.task));

  for (size_t q = 0; q < queries.size(); ++q) response.add_results();
  std::atomic<size_t> bytes = 0;
  const auto fill = [&](size_t begin, size_t end) {
    for (size_t q = begin; q < end && bytes <= limits::kReplyBytes; ++q) {
      v1::SearchResult& result = *response.mutable_results(static_cast<int>(q));
      *result.mutable_baseline() = baselines.Describe(measured[q]);
      if (threshold.min_z && measured[q].has_z()) result.set_min_z(*threshold.min_z);
      bytes += AddHits(request, version, queries.vectors[q], measured[q], found[q], result);
    }
  };
  const size_t cost = options.k * 32 * (snapshot.info->dimension + 256);
  ABSL_RETURN_IF_ERROR(call.task.ForEachSlice(queries.size(), SliceFor(cost), fill));
  if (bytes > limits::kReplyBytes) return Exhausted("a reply's bytes", limits::kReplyBytes);
  response.set_version(version.number());
  response.set_revision(snapshot.revision);
  return absl::OkStatus();
}

}  // namespace isotrope::api
