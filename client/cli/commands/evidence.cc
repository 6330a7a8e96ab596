#include "client/cli/commands/evidence.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace isotrope::cli {
namespace {

constexpr size_t kCandidatesShown = 8;
constexpr size_t kChangesShown = 3;
constexpr size_t kQueryWidth = 50;

// Without the options that are nearly always at their defaults.
std::string BriefSpec(std::string_view spec) {
  return absl::StrReplaceAll(
      spec, {{",floor=0.001", ""}, {",normalize=true", ""}, {":normalize=true", ""}});
}

std::string DescribeInterval(const v1::PairedDifference& change) {
  return absl::StrFormat("%+.4f [%+.4f, %+.4f]", change.mean(), change.low(), change.high());
}

std::string FiguresTable(const v1::Report& report) {
  std::vector<Column> columns = {{"VARIANT"}};
  for (const char* name : {"NDCG", "RECALL", "PRECISION", "MRR", "MAP", "TOP1", "SPEARMAN",
                           "HUBNESS", "INDEX RECALL", "INDEX LOSS"}) {
    columns.push_back({name, Align::kRight});
  }
  Table table(std::move(columns));
  const auto shown = [](bool present, double value) { return present ? Fixed(value) : ""; };
  for (const v1::VariantReport& variant : report.variants()) {
    const v1::Figures& of = variant.figures();
    const bool ranked = of.has_ndcg();
    table.Add({VariantName(variant), shown(ranked, of.ndcg()), shown(ranked, of.recall()),
               shown(ranked, of.precision()), shown(ranked, of.mrr()), shown(ranked, of.map()),
               shown(ranked, of.top1()), shown(of.has_spearman(), of.spearman()),
               ranked ? Fixed(variant.hubness().skewness(), 2) : "",
               shown(variant.has_index(), variant.index().recall()),
               shown(variant.has_index(), variant.index().loss())});
  }
  return table.ToString();
}

std::string DescribeDifferences(const v1::Report& report) {
  Table table({{"VARIANT"}, {"CHANGE"}, {"P", Align::kRight}, {"OVERLAP", Align::kRight}});
  std::string movers;
  for (const v1::VariantReport& variant : report.variants() | std::views::drop(1)) {
    const auto change = std::ranges::find(variant.differences(), report.measure().metric(),
                                          &v1::PairedDifference::metric);
    table.Add({VariantName(variant), DescribeInterval(*change),
               absl::StrFormat("%.2g", change->p_value()),
               variant.has_hubness() ? Fixed(variant.overlap(), 2) : ""});
    if (variant.gained().empty() && variant.lost().empty()) continue;
    Table queries({{"QUERY"}, {"BEFORE", Align::kRight}, {"AFTER", Align::kRight}, {"TEXT"}});
    for (const auto* changes : {&variant.gained(), &variant.lost()}) {
      for (const v1::QueryChange& query : *changes | std::views::take(kChangesShown)) {
        queries.Add({query.query(), Fixed(query.before()), Fixed(query.after()),
                     Printable(query.text(), kQueryWidth)});
      }
    }
    absl::StrAppend(&movers, "\nGained and lost most under ", VariantName(variant), ":\n",
                    queries.ToString());
  }
  return absl::StrCat("\n", MeasureName(report.measure()), " against ",
                      VariantName(report.variants(0)), ", with ", 100 * report.confidence(),
                      "% intervals:\n", table.ToString(), movers);
}

std::string DescribeCandidates(const v1::Report& report) {
  const v1::Tuning& tuning = report.tuning();
  Table table({{"CANDIDATE"}, {"DIMS", Align::kRight}, {"SCORE", Align::kRight}});
  for (size_t rank = 0; const v1::Candidate& candidate : tuning.candidates()) {
    if (!candidate.error().empty() || (rank++ >= kCandidatesShown && candidate.spec() != "raw"))
      continue;
    table.Add({BriefSpec(candidate.spec()), Grouped(candidate.output_dimension()),
               absl::StrCat(candidate.exact() ? "" : "≤ ", Fixed(candidate.score()))});
  }
  return absl::StrCat("The best of ", tuning.candidates_size(), " candidates, by ",
                      MeasureName(report.measure()), " on the choosing half (",
                      Grouped(tuning.choosing_count()), "):\n", table.ToString(), "\n");
}

std::string DescribeReport(const v1::Report& report, uint32_t version) {
  std::string text =
      absl::StrCat(DescribeSet(report.set()),
                   report.stored_set() ? "It is stored, and now gates promotions.\n\n" : "\n");
  if (report.has_tuning()) text += DescribeCandidates(report);
  absl::StrAppend(&text, "On ", report.held_out() ? "the held-out half" : "the whole set", " (",
                  Grouped(report.queries() + report.pairs()),
                  "), by exact search, with k = ", report.measure().k(), ":\n",
                  FiguresTable(report));
  if (report.variants_size() > 1) text += DescribeDifferences(report);
  if (!report.has_tuning()) return text;
  return absl::StrCat(
      text, "\n",
      Wrap(absl::StrCat("Chose ", BriefSpec(report.tuning().spec()),
                        version == 0 ? "" : absl::StrCat(", which is version ", version), ". ",
                        report.tuning().reason())));
}

std::string DescribeEmptyShare(const v1::VersionThreshold& threshold) {
  if (!threshold.has_point()) return "none";
  return absl::StrCat("z = ", Fixed(threshold.point().z(), 2), " (",
                      Percent(threshold.point().empty()), " of queries empty)");
}

}  // namespace

std::string MetricName(v1::Metric metric) {
  return ShortEnumName("Metric", v1::Metric_Name(metric));
}

std::string MeasureName(const v1::Measure& measure) {
  const bool has_depth =
      measure.metric() != v1::METRIC_SPEARMAN && measure.metric() != v1::METRIC_TOP1;
  return absl::StrCat(MetricName(measure.metric()),
                      has_depth ? absl::StrCat("@", measure.k()) : "");
}

std::string DescribeSet(const v1::SetSummary& set) {
  std::string text = set.name().empty() ? "Labels (not stored)" : absl::StrCat("Set ", set.name());
  std::string_view separator = ": ";
  const auto add = [&](uint32_t count, std::string_view what) {
    if (count > 0)
      absl::StrAppend(&text, std::exchange(separator, ", "), Grouped(count), " ", what);
  };
  add(set.queries(), "queries");
  add(set.unanswerable(), "unanswerable");
  add(set.pairs(), "pairs");
  add(set.unjudged_queries(), "queries without judgements");
  add(set.unknown_queries(), "unknown queries");
  add(set.unknown_ids(), "unknown ids");
  return text + ".\n";
}

std::string VariantName(const v1::VariantReport& variant) {
  if (!variant.collection().empty())
    return absl::StrCat(variant.collection(), ":", variant.version(), " ",
                        BriefSpec(variant.spec()));
  std::string spec = BriefSpec(variant.spec());
  if (variant.version() == 0) return spec;
  return absl::StrCat("version ", variant.version(), " (", spec.substr(0, spec.find(':')), ")");
}

std::string DescribeEvidence(const v1::Evidence& evidence) {
  if (!evidence.error().empty()) return Printable(evidence.error());
  return absl::StrCat(
      MeasureName(evidence.measure()), " ", Fixed(evidence.before()), " to ",
      Fixed(evidence.after()), ", ", DescribeInterval(evidence.difference()),
      evidence.unknown_ids() > 0 ? ", " + Counted(evidence.unknown_ids(), "unknown id") : "");
}

std::string DescribeGate(const v1::LabelMove& move) {
  std::string text;
  if (move.label() == "live" && !move.rollback() && move.evidence().empty()) {
    text = "It is unevaluated: the collection has no evaluation set.\n";
  }
  for (const v1::Evidence& evidence : move.evidence()) {
    absl::StrAppend(&text, "Gate on set ", evidence.set(), ": ",
                    ShortEnumName("Verdict", v1::Verdict_Name(evidence.verdict())), ". ",
                    DescribeEvidence(evidence), "\n");
  }
  if (move.has_threshold_after()) {
    absl::StrAppend(&text, "Default threshold: ", DescribeEmptyShare(move.threshold_before()),
                    " before, ", DescribeEmptyShare(move.threshold_after()), " after.\n");
  }
  return move.forced() ? text + "It was forced through the gate.\n" : text;
}

absl::Status PrintReport(const Session& session, const v1::Report& report, uint32_t version) {
  if (!session.json) return Session::Write(DescribeReport(report, version));
  if (report.has_tuning()) {
    return session.Print(
        JsonLine().Add("version", version).Merge(report.tuning()).Merge(report, {"tuning"}), "");
  }
  for (const v1::VariantReport& variant : report.variants()) {
    ABSL_RETURN_IF_ERROR(
        session.Print(JsonLine(variant).Merge(report, {"variants", "tuning", "duplicates"}), ""));
  }
  return absl::OkStatus();
}

}  // namespace isotrope::cli
