#include <algorithm>
#include <utility>

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/queries.h"
#include "lib/api/random_pairs.h"
#include "lib/api/statistics.h"
#include "lib/service/limits.h"
#include "lib/stats/separation.h"

namespace isotrope::api {
namespace {

using Request = v1::ConvertThresholdRequest;

absl::Status CheckThreshold(const Request& request) {
  switch (request.threshold_case()) {
    case Request::kZ:
      return CheckFinite("z", request.z());
    case Request::kCosine:
      return CheckBetween("cosine", request.cosine(), -1, 1);
    case Request::kShare:
      if (request.share() > 0 && request.share() <= 1) return absl::OkStatus();
      return Invalid("share must be above 0 and at most 1, got ", request.share());
    case Request::kChanceMatches:
      if (request.chance_matches() > 0)
        return CheckFinite("chance_matches", request.chance_matches());
      return Invalid("chance_matches must be above 0, got ", request.chance_matches());
    default:
      return Invalid("give the threshold as z, cosine, share or chance_matches");
  }
}

absl::StatusOr<double> CosinePassing(double share, const RandomPairs& pairs) {
  const PairDistribution& distribution = *pairs.distribution;
  if (share * static_cast<double>(distribution.pairs()) >= 1) {
    return distribution.Quantile(1 - std::min(share, 1.0));
  }
  if (pairs.sample.exhaustive()) return distribution.AboveAll();
  return Unmet("a share of ", share, " is less than one of the ", distribution.pairs(),
               " pairs measured; sample more records, up to ", limits::kSampledRecords);
}

absl::StatusOr<double> CosineOf(const Request& request, const RandomPairs& pairs) {
  if (request.has_cosine()) return request.cosine();
  if (request.has_share()) return CosinePassing(request.share(), pairs);
  if (request.has_chance_matches()) {
    return CosinePassing(request.chance_matches() / static_cast<double>(pairs.candidates), pairs);
  }
  ABSL_RETURN_IF_ERROR(Baselines::RequireZ(pairs.baseline));
  return pairs.baseline.CosineAt(request.z());
}

// The z of each query's best hit, found as a search would find it.
absl::StatusOr<std::vector<double>> BestScores(const Scope& scope, const Version& version,
                                               const Baselines& baselines,
                                               std::span<const v1::Query* const> given,
                                               std::string_view encoder, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const Queries queries,
                        Queries::Prepare(scope.owned(), version, given, encoder, task));
  ABSL_ASSIGN_OR_RETURN(const auto measured, queries.Measure(baselines, task));
  ABSL_ASSIGN_OR_RETURN(const auto found, scope.matching().Search(version.number(), queries.mapped,
                                                                  queries.ids, {}, task));
  std::vector<double> scores;
  for (size_t q = 0; q < queries.size(); ++q) {
    ABSL_RETURN_IF_ERROR(Baselines::RequireZ(measured[q]));
    if (found[q].empty()) return Unmet("too few records: query ", q, " has nothing to match");
    scores.push_back(measured[q].ZOf(found[q].front().cosine));
  }
  return scores;
}

void Copy(const EmptyShares& shares, v1::EmptyShares& out) {
  out.set_z(shares.z);
  out.set_real_empty(shares.real);
  out.set_off_topic_empty(shares.off_topic);
}

}  // namespace

absl::Status ConvertThreshold(Call call, const Request& request,
                              v1::ConvertThresholdResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckThreshold(request));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *snapshot, request));
  ABSL_ASSIGN_OR_RETURN(
      const RandomPairs pairs,
      RandomPairs::Measure(scope, scope.owned(), PairChoice::Of(request), call.task));
  ABSL_ASSIGN_OR_RETURN(const double cosine, CosineOf(request, pairs));
  pairs.Describe(response);
  if (pairs.baseline.has_z()) {
    response.set_z(request.has_z() ? request.z() : pairs.baseline.ZOf(cosine));
  }
  response.set_cosine(cosine);
  response.set_share(pairs.distribution->ShareFrom(cosine));
  response.set_chance_matches(response.share() * static_cast<double>(pairs.candidates));
  response.set_out_of_reach(cosine > 1);
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

absl::Status RecommendThreshold(Call call, const v1::RecommendThresholdRequest& request,
                                v1::RecommendThresholdResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(request.version()));
  ABSL_RETURN_IF_ERROR(RequireTenant(*snapshot->info, request.tenant()));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *snapshot, request));
  ABSL_ASSIGN_OR_RETURN(const Baselines baselines,
                        Baselines::Choose(scope.owned(), *version, request.baseline(),
                                          Baselines::Default::kQueryIfProvisional, call.task));
  const auto scores_of = [&](const auto& queries) {
    return BestScores(scope, *version, baselines, SpanOf(queries), request.encoder(), call.task);
  };
  auto real = scores_of(request.real_queries());
  ABSL_RETURN_IF_ERROR(About(real.status(), "real queries"));
  auto off_topic = scores_of(request.off_topic_queries());
  ABSL_RETURN_IF_ERROR(About(off_topic.status(), "off-topic queries"));

  const Separation separation(*std::move(real), *std::move(off_topic));
  Copy(separation.Best(), *response.mutable_recommended());
  response.set_significant(separation.IsSignificant());
  for (const EmptyShares& point : separation.Curve()) Copy(point, *response.add_curve());
  *response.mutable_baseline() = baselines.choice();
  response.set_version(version->number());
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

}  // namespace isotrope::api
