#include "lib/api/search_options.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "lib/api/checks.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

constexpr size_t kMostHitsPerGroup = 1024;

bool HasOnlyText(const v1::Query& query) {
  return query.source_case() == v1::Query::SOURCE_NOT_SET && !query.text().empty();
}

absl::Status CheckQueryKinds(const v1::SearchRequest& request) {
  ABSL_RETURN_IF_ERROR(
      CheckRange("the number of queries", request.queries_size(), 1, limits::kQueries));
  for (const v1::Query& query : request.queries()) {
    ABSL_RETURN_IF_ERROR(
        CheckRange("a query's bytes of text", query.text().size(), 0, limits::kTextBytes));
    if (HasOnlyText(query) != IsTextOnly(request)) {
      return Invalid(
          "some queries have only text; give every one a vector or an id, or else only text");
    }
  }
  if (IsTextOnly(request) &&
      (request.has_min_z() || request.has_min_cosine() || request.has_min_probability())) {
    return Invalid(
        "a query of text alone has no cosine to hold to a threshold; give it a vector too");
  }
  return absl::OkStatus();
}

}  // namespace

bool IsTextOnly(const v1::SearchRequest& request) {
  return !request.queries().empty() && HasOnlyText(request.queries(0));
}

absl::StatusOr<RetrievalOptions> OptionsOf(const v1::SearchRequest& request) {
  RetrievalOptions options{.search = {.exact = request.exact()}};
  size_t& k = options.search.k;
  if (request.has_k()) k = request.k();
  ABSL_RETURN_IF_ERROR(CheckRange("k", k, 1, limits::kK));
  ABSL_RETURN_IF_ERROR(CheckFinite("min_z", request.min_z()));
  ABSL_RETURN_IF_ERROR(CheckBetween("min_cosine", request.min_cosine(), -1, 1));
  ABSL_RETURN_IF_ERROR(CheckQueryKinds(request));

  options.candidates =
      request.has_candidates() ? request.candidates() : std::clamp<size_t>(4 * k, 100, limits::kK);
  ABSL_RETURN_IF_ERROR(CheckRange("candidates", options.candidates, k, limits::kK));
  options.diversity = request.diversity();
  ABSL_RETURN_IF_ERROR(CheckBetween("diversity", options.diversity, 0, 1));

  const v1::Fusion& fusion = request.fusion();
  if (fusion.has_text_weight()) options.fusion.text_weight = fusion.text_weight();
  if (fusion.has_rank_constant()) options.fusion.rank_constant = fusion.rank_constant();
  options.text_skips_threshold = fusion.text_skips_threshold();
  ABSL_RETURN_IF_ERROR(CheckBetween("text_weight", options.fusion.text_weight, 0, 1));
  ABSL_RETURN_IF_ERROR(CheckBetween("rank_constant", options.fusion.rank_constant, 0, 1000));

  const v1::Grouping& grouping = request.grouping();
  options.group_field = grouping.field();
  if (grouping.has_hits_per_group()) {
    if (grouping.field().empty()) return Invalid("hits_per_group needs a field to group by");
    options.hits_per_group = grouping.hits_per_group();
  }
  ABSL_RETURN_IF_ERROR(CheckRange("hits_per_group", options.hits_per_group, 1, kMostHitsPerGroup));
  ABSL_RETURN_IF_ERROR(CheckRange("the grouping field's length", grouping.field().size(), 0,
                                  Predicate::kMostFieldBytes));
  return options;
}

}  // namespace isotrope::api
