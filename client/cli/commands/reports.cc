#include "client/cli/commands/reports.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "client/cli/output/text.h"

namespace isotrope::cli {
namespace {

std::string DescribePairs(const v1::Baseline& baseline) {
  switch (baseline.kind()) {
    case v1::BASELINE_KIND_QUERY:
      return "the query against every record";
    case v1::BASELINE_KIND_REFERENCE_SET:
      return absl::StrCat("reference set ", baseline.reference_set(), " against every record");
    default:
      return "every record against every other";
  }
}

std::string CompareBaselines(const v1::Baseline& before, const v1::Baseline& after) {
  return Table({{"RANDOM PAIRS"}, {"BEFORE", Align::kRight}, {"AFTER", Align::kRight}})
      .Add({"Mean cosine", Fixed(before.mean()), Fixed(after.mean())})
      .Add({"Standard deviation", Fixed(before.stddev()), Fixed(after.stddev())})
      .Add({"Highest possible z", DescribeZ(before.has_max_z(), before.max_z()),
            DescribeZ(after.has_max_z(), after.max_z())})
      .ToString();
}

}  // namespace

std::string DescribeTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%F %T", absl::FromUnixSeconds(time.seconds()), absl::LocalTimeZone());
}

std::string DescribeZ(bool has_z, double z) { return has_z ? Fixed(z, 2) : "-"; }

void AddBaselineRows(const v1::Baseline& baseline, Table& table) {
  table
      .Add({"Baseline",
            absl::StrCat(DescribePairs(baseline), " (", Counted(baseline.pairs(), "pair"), ")")})
      .Add({"Mean cosine", Fixed(baseline.mean())})
      .Add({"Standard deviation", Fixed(baseline.stddev())})
      .Add({"Highest possible z", DescribeZ(baseline.has_max_z(), baseline.max_z())});
}

std::string BaselineCaveat(const v1::Baseline& baseline) {
  if (!baseline.has_max_z()) {
    return "\n" + Wrap("There is no z, because that needs two pairs with different cosines.");
  }
  if (!baseline.provisional() || baseline.kind() != v1::BASELINE_KIND_CORPUS) return "";
  return "\n" + Wrap(
                    "Provisional: this version was fitted on these few records, so they look more "
                    "orthogonal than new queries will, and z comes out too high. Searches use "
                    "--baseline query until there are more.");
}

std::string DescribeOutOfReach(const v1::Baseline& baseline) {
  if (!baseline.has_max_z()) return Wrap("Out of reach: not even an identical vector would pass.");
  return Wrap(absl::StrCat("Out of reach: nothing can pass, as an identical vector scores z = ",
                           Fixed(baseline.max_z(), 2), "."));
}

std::string DescribeSample(const v1::SampleSummary& sample) {
  return sample.exhaustive() ? absl::StrCat("all ", Counted(sample.pairs(), "pair"))
                             : Counted(sample.pairs(), "random pair");
}

std::string DescribePlan(const v1::Version& version) {
  const v1::SearchPlan& plan = version.plan();
  if (!version.loaded()) return "unloaded";
  if (plan.method() == "exact") return plan.method();
  // A handful of live queries says less than the planner's own trial.
  const bool sampled = plan.sampled_queries() >= 30;
  return absl::StrCat(plan.method(), ", recall ", Fixed(plan.measured_recall(), 3),
                      sampled ? absl::StrCat(" (", Fixed(plan.sampled_recall(), 3), " live)") : "");
}

std::string DescribeVersion(const v1::Version& version) {
  const v1::FitReport& report = version.report();
  Table table;
  table.Add({"Version", absl::StrCat(version.number())}).Add({"Spec", version.spec()});
  if (!version.labels().empty()) table.Add({"Labels", absl::StrJoin(version.labels(), ", ")});
  table.Add({"Dimension", Grouped(version.output_dimension())})
      .Add({"Search", DescribePlan(version)});
  if (report.rows() > 0) {
    table
        .Add({"Fitted on", absl::StrCat(Counted(report.rows(), "row"), " of ",
                                        report.source_collection(), ", rank ", report.rank())})
        .Add({"Shrinkage", Rounded(report.shrinkage())})
        .Add({"Condition number", Rounded(report.condition_number())});
  }
  if (version.has_report()) table.Add({"Time taken", Fixed(report.seconds(), 2) + " s"});

  std::string text = table.ToString();
  if (report.after().pairs() > 0) text += "\n" + CompareBaselines(report.before(), report.after());
  for (const std::string& warning : report.warnings()) text += "\n" + Wrap("Warning: " + warning);
  return text;
}

JsonLine VersionJson(const v1::Version& version) {
  return JsonLine()
      .Add("version", version.number())
      .Merge(version, {"number", "report"})
      .Merge(version.report());
}

}  // namespace isotrope::cli
