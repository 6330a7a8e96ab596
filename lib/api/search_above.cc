// Every hit above a threshold, as exact searches that each start where the last one ended.
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lib/api/access.h"
#include "lib/api/answer.h"
#include "lib/api/checks.h"
#include "lib/api/search.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

constexpr size_t kDefaultPageHits = 1000;

// Cosines are only comparable under one version of one collection, so a token names both.
struct PageToken {
  static absl::StatusOr<PageToken> Parse(std::string_view text, const CollectionInfo& info) {
    std::string plain;
    if (!absl::WebSafeBase64Unescape(text, &plain)) plain.clear();
    const std::vector<std::string> parts = absl::StrSplit(plain, absl::MaxSplits(' ', 3));
    uint32_t bits = 0;
    if (parts.size() != 4 || parts[0] != absl::StrCat(info.id) ||
        !absl::SimpleAtoi(parts[2], &bits)) {
      return Invalid("`page` is not a `next_page` of collection ", Quoted(info.name));
    }
    return PageToken{parts[1], std::bit_cast<float>(bits), parts[3]};
  }

  std::string ToString(const CollectionInfo& info) const {
    return absl::WebSafeBase64Escape(
        absl::StrCat(info.id, " ", version, " ", std::bit_cast<uint32_t>(cosine), " ", id));
  }

  std::string version;
  float cosine = 2;  // Before every hit.
  std::string id;
};

v1::SearchRequest AsSearch(const v1::SearchAboveRequest& request) {
  v1::SearchRequest search;
  *search.add_queries() = request.query();
  search.set_k(request.has_limit() ? request.limit() : kDefaultPageHits);
  search.set_exact(true);
  if (request.has_min_z()) search.set_min_z(request.min_z());
  if (request.has_min_cosine()) search.set_min_cosine(request.min_cosine());
  *search.mutable_baseline() = request.baseline();
  *search.mutable_filter() = request.filter();
  search.set_tenant(request.tenant());
  search.set_with_text(request.with_text());
  search.set_with_payload(request.with_payload());
  *search.mutable_payload_fields() = request.payload_fields();
  search.set_encoder(request.encoder());
  return search;
}

}  // namespace

absl::Status SearchAbove(Call call, const v1::SearchAboveRequest& request,
                         v1::SearchAboveResponse& response) {
  if (!request.query().text().empty())
    return Invalid("a threshold is on the cosine, so the query takes no text");
  const v1::SearchRequest search = AsSearch(request);
  ABSL_RETURN_IF_ERROR(CheckRange("limit", search.k(), 1, limits::kK));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  PageToken token{request.version()};
  if (!request.page().empty()) {
    ABSL_ASSIGN_OR_RETURN(token, PageToken::Parse(request.page(), *snapshot->info));
  }
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->ResolveLoaded(token.version));

  v1::SearchResponse found;
  const Cursor after{token.cosine, token.id};
  ABSL_RETURN_IF_ERROR(Answer(call, *snapshot, *version, search, found, &after));
  v1::SearchResult& result = *response.mutable_result() = std::move(*found.mutable_results(0));
  if (!result.has_min_z() && !request.has_min_cosine()) {
    return Invalid("give min_z or min_cosine: no default threshold applies here");
  }
  if (std::cmp_equal(result.hits_size(), search.k())) {
    const v1::Hit& last = *result.hits().rbegin();
    response.set_next_page(
        PageToken{absl::StrCat(version->number()), last.cosine(), last.id()}.ToString(
            *snapshot->info));
  }
  response.set_version(version->number());
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

}  // namespace isotrope::api
