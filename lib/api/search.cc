// One search, from a checked request to its hits.
#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "absl/status/status_macros.h"
#include "lib/api/access.h"
#include "lib/api/answer.h"
#include "lib/api/content.h"
#include "lib/api/hit_probabilities.h"
#include "lib/api/queries.h"
#include "lib/api/search_options.h"
#include "lib/base/errors.h"
#include "lib/service/baselines.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

// The request's own z threshold and baseline, or else the collection's default for the version.
// `min_probability` is a threshold too, and brings its curve's baseline.
struct ZThreshold {
  ZThreshold(const v1::SearchRequest& request, const Catalogue& catalogue, VersionNumber version)
      : baseline(request.baseline()) {
    const v1::VersionThreshold* by_default = catalogue.ThresholdOf(version);
    if (request.has_min_z()) {
      min_z = request.min_z();
    } else if (request.has_min_probability()) {
      const v1::ProbabilityCurve* curve = catalogue.ProbabilityOf(version);
      if (curve != nullptr && baseline.ByteSizeLong() == 0) baseline = curve->baseline();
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

// What the queries of one request share.
struct Searcher {
  // Transforms the queries, describes their baselines, and finds their neighbours in one batch.
  absl::Status SearchVectors(Task& task) {
    const Snapshot& owned = scope.owned();
    ABSL_ASSIGN_OR_RETURN(queries, Queries::Prepare(owned, version, SpanOf(request.queries()),
                                                    request.encoder(), task));
    const ZThreshold threshold(request, *owned.catalogue, version.number());
    ABSL_ASSIGN_OR_RETURN(const Baselines chosen,
                          Baselines::Choose(owned, version, threshold.baseline,
                                            Baselines::Default::kQueryIfProvisional, task));
    ABSL_ASSIGN_OR_RETURN(baselines, queries.Measure(chosen, task));
    ABSL_ASSIGN_OR_RETURN(probabilities, HitProbabilities::For(request, owned, version, queries,
                                                               chosen, baselines, task));
    for (int q = 0; const Baseline& baseline : baselines) {
      if (request.has_min_z()) {
        ABSL_RETURN_IF_ERROR(Baselines::RequireZ(baseline));
      }
      v1::SearchResult& result = *response.mutable_results(q);
      *result.mutable_baseline() = chosen.Describe(baseline);
      if (threshold.min_z && baseline.has_z()) result.set_min_z(*threshold.min_z);
      result.set_out_of_reach(result.has_min_z() && result.min_z() > baseline.max_z());
      probabilities.Describe(q++, result);
    }
    SearchOptions search = options.search;
    search.k = options.DepthFor(has_text);
    ABSL_ASSIGN_OR_RETURN(nearest, scope.matching().Search(version.number(), queries.mapped,
                                                           queries.ids, search, task));
    return absl::OkStatus();
  }

  bool Passes(int q, float cosine) const {
    const v1::SearchResult& result = response.results(q);
    if (result.has_min_z() && baselines[q].ZOf(cosine) < result.min_z()) return false;
    if (!probabilities.Passes(q, cosine)) return false;
    // Compared as float32, so that a hit's own cosine works as a threshold that keeps it.
    return !request.has_min_cosine() || cosine >= static_cast<float>(request.min_cosine());
  }

  bool is_plain() const {
    return !has_text && options.group_field.empty() && options.diversity == 0;
  }

  absl::StatusOr<Ranking> Rank(int q, Task& task) {
    if (is_plain()) {
      Ranking ranking;
      ranking.reserve(nearest[q].size());
      for (const auto& [record, cosine] : nearest[q]) {
        if (Passes(q, cosine)) ranking.push_back({record, cosine});
      }
      return ranking;
    }
    Inquiry inquiry{.text = request.queries(q).text(),
                    .passes = [this, q](float cosine) { return Passes(q, cosine); }};
    if (!nearest.empty()) {
      inquiry.vector = queries.mapped.Only(q);
      inquiry.excluded_id = queries.ids[q];
      inquiry.nearest = std::move(nearest[q]);
      inquiry.nearest.resize(
          std::min(inquiry.nearest.size(), options.DepthFor(!inquiry.text.empty())));
    }
    return Retrieve(scope, version, options, std::move(inquiry), task);
  }

  absl::Status AddHits(int q, Task& task) {
    ABSL_ASSIGN_OR_RETURN(const Ranking ranking, Rank(q, task));
    auto& hits = *response.mutable_results(q)->mutable_hits();
    hits.Reserve(static_cast<int>(ranking.size()));
    size_t added = 0;
    for (const auto& [record, cosine, bm25, fused] : ranking) {
      v1::Hit& hit = *hits.Add();
      added += content.Copy(record, hit);
      if (bytes + added > limits::kReplyBytes) break;
      if (bm25) hit.set_bm25(*bm25);
      if (fused) hit.set_fused(*fused);
      if (!options.group_field.empty())
        hit.set_group(PayloadName(record.payload, options.group_field).value_or(""));
      if (baselines.empty()) continue;
      hit.set_cosine(cosine);
      hit.set_raw_cosine(version.transform().is_identity()
                             ? cosine
                             : RawCosine(queries.vectors[q], record.vector));
      if (baselines[q].has_z()) hit.set_z(baselines[q].ZOf(cosine));
      if (const auto probability = probabilities.Of(q, cosine)) hit.set_probability(*probability);
    }
    return (bytes += added) > limits::kReplyBytes
               ? Exhausted("a reply's bytes", limits::kReplyBytes)
               : absl::OkStatus();
  }

  const v1::SearchRequest& request;
  v1::SearchResponse& response;
  const Scope& scope;
  const Version& version;
  const RetrievalOptions& options;
  const Content& content;
  bool has_text;

  // These stay empty for queries of text alone.
  Queries queries;
  std::vector<Baseline> baselines;
  HitProbabilities probabilities;
  std::vector<std::vector<ScoredRecord>> nearest;
  std::atomic<size_t> bytes = 0;
};

}  // namespace

absl::Status Answer(Call call, const Snapshot& snapshot, const Version& version,
                    const v1::SearchRequest& request, v1::SearchResponse& response,
                    const Cursor* after) {
  ABSL_ASSIGN_OR_RETURN(RetrievalOptions options, OptionsOf(request));
  options.search.after = after;
  ABSL_ASSIGN_OR_RETURN(const Content content,
                        Content::Of(request, request.with_text(), request.with_payload()));
  ABSL_RETURN_IF_ERROR(RequireTenant(*snapshot.info, request.tenant()));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, snapshot, request));
  const bool has_text =
      !std::ranges::all_of(request.queries(), &std::string::empty, &v1::Query::text);
  const size_t count = request.queries_size();
  if (count * std::min(options.DepthFor(has_text), scope.matching().count()) > limits::kHits) {
    return Exhausted("queries times k", limits::kHits);
  }

  Searcher searcher{request, response, scope, version, options, content, has_text};
  for (size_t q = 0; q < count; ++q) response.add_results();
  if (!IsTextOnly(request)) {
    ABSL_RETURN_IF_ERROR(searcher.SearchVectors(call.task));
  }
  std::vector<absl::Status> statuses(count);
  const auto fill = [&](size_t begin, size_t end) {
    for (size_t q = begin; q < end; ++q)
      statuses[q] = searcher.AddHits(static_cast<int>(q), call.task);
  };
  const size_t cost = options.search.k * 32 * (snapshot.info->dimension + 256);
  // Where ranking asks other nodes, it must stay off the pool.
  const size_t ranked_together = snapshot.remote ? count : 1;
  ABSL_RETURN_IF_ERROR(
      call.task.ForEachSlice(count, searcher.is_plain() ? SliceFor(cost) : ranked_together, fill));
  for (const absl::Status& status : statuses) ABSL_RETURN_IF_ERROR(status);
  response.set_version(version.number());
  response.set_revision(snapshot.revision);
  return absl::OkStatus();
}

}  // namespace isotrope::api
