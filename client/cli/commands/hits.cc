#include "client/cli/commands/hits.h"

#include <iostream>

#include "absl/strings/str_cat.h"
#include "client/cli/commands/reports.h"

namespace isotrope::cli {
namespace {

constexpr size_t kTextWidth = 60;

std::string DescribeHits(const v1::SearchResult& result) {
  if (result.out_of_reach() && result.hits().empty()) return DescribeOutOfReach(result.baseline());
  if (result.hits().empty()) {
    return result.has_min_z()
               ? absl::StrCat("No hits.\nNone reaches z = ", Fixed(result.min_z(), 2), ".\n")
               : "No hits.\n";
  }
  Table table({{"#", Align::kRight},
               {"GROUP"},
               {"ID"},
               {"P", Align::kRight},
               {"Z", Align::kRight},
               {"COSINE", Align::kRight},
               {"RAW", Align::kRight},
               {"BM25", Align::kRight},
               {"TEXT"}});
  const bool by_vector = result.has_baseline();
  for (uint64_t rank = 0; const v1::Hit& hit : result.hits()) {
    table.Add({Grouped(++rank), hit.group(), hit.id(),
               hit.has_probability() ? Fixed(hit.probability(), 2) : "",
               by_vector ? DescribeZ(hit.has_z(), hit.z()) : "",
               by_vector ? Fixed(hit.cosine()) : "", by_vector ? Fixed(hit.raw_cosine()) : "",
               hit.has_bm25() ? Fixed(hit.bm25(), 2) : "", Printable(hit.text(), kTextWidth)});
  }
  return table.ToString();
}

std::string DescribeAnswer(const v1::Record& query, uint32_t version,
                           const v1::SearchResult& result) {
  const v1::Baseline& baseline = result.baseline();
  const std::string scale = absl::StrCat(
      "  (version ", version, ", ", BaselineName(baseline), " baseline ", Fixed(baseline.mean()),
      " ± ", Fixed(baseline.stddev()), baseline.tenant_too_small() ? ", of all tenants" : "", ")");
  return absl::StrCat(
      "Query ", Printable(query.id()), query.text().empty() ? "" : ": ",
      Printable(query.text(), kTextWidth), result.has_baseline() ? scale : "", "\n",
      DescribeHits(result),
      result.reply_id().empty() ? "" : absl::StrCat("Reply ", result.reply_id(), "\n"));
}

}  // namespace

absl::Status PrintHits(const Session& session, const v1::Record& query, uint32_t version,
                       const v1::SearchResult& result, bool scores_only,
                       std::span<const uint32_t> missing_shards) {
  if (!session.json) return Session::Write(DescribeAnswer(query, version, result));
  JsonLine::Omitted omitted = {"vector"};
  if (scores_only) omitted.insert(omitted.end(), {"text", "payload"});
  return session.Print(JsonLine()
                           .Add("query", query.id())
                           .Add("version", version)
                           .Add("missing_shards", missing_shards)
                           .Merge(result, omitted),
                       "");
}

absl::Status PrintDuplicates(const Session& session, const v1::Duplicates& duplicates) {
  Table table({{"FIRST"}, {"SECOND"}, {"Z", Align::kRight}, {"COSINE", Align::kRight}});
  for (const v1::DuplicatePair& pair : duplicates.pairs()) {
    table.Add(
        {pair.first(), pair.second(), DescribeZ(pair.has_z(), pair.z()), Fixed(pair.cosine())});
  }
  ABSL_RETURN_IF_ERROR(
      session.PrintList(duplicates.pairs(), AsIs, table, "No pair is that close."));
  if (duplicates.truncated()) std::cerr << "There are more: raise --limit, or the threshold.\n";
  return absl::OkStatus();
}

}  // namespace isotrope::cli
