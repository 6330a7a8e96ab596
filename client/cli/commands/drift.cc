#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"

namespace isotrope::cli {
namespace {

constexpr size_t kExampleWidth = 56;

void AddDriftTest(CLI::App& app, v1::DriftTest& test) {
  using Test = v1::DriftTest;
  app.add_option("--group-field", *test.mutable_group_field(),
                 "Records that agree here, such as one document's chunks, count as one")
      ->type_name("FIELD");
  AddField(app, "--significance", test, &Test::set_significance,
           "The p-value that an alarm needs; 0.01 by default")
      ->type_name("P");
  AddField(app, "--min-effect", test, &Test::set_min_effect,
           "The effect that an alarm needs; 0.03 by default")
      ->type_name("E");
  AddField(app, "--width", test, &Test::set_width, "The kernel's; the median distance by default")
      ->type_name("W");
}

std::string DescribeSides(const v1::Drift& drift) {
  const std::string fresh = Grouped(drift.new_count());
  const std::string reference = Grouped(drift.reference_count());
  switch (drift.comparison()) {
    case v1::DRIFT_COMPARISON_SINCE_FIT:
      return absl::StrCat(fresh, " new records against the ", reference, " of version ",
                          drift.reference_version(), ".");
    case v1::DRIFT_COMPARISON_LATEST_RECORDS:
      return absl::StrCat("the latest ", fresh, " records against the ", reference,
                          " before them, since nothing has been fitted.");
    case v1::DRIFT_COMPARISON_QUERIES:
      return absl::StrCat(fresh, " recent queries against ", reference, " earlier ones.");
    default:
      return absl::StrCat("the other collection's ", fresh, " records against these ", reference,
                          ".");
  }
}

std::string DescribeDrift(const v1::Drift& drift) {
  const v1::DriftTest& test = drift.test();
  Table figures;
  figures.Add({"p-value", absl::StrCat(Fixed(drift.p_value(), 3), "  (alarms at ",
                                       test.significance(), " or less)")});
  figures.Add({"Effect", absl::StrCat(Fixed(drift.effect(), 3), "  (alarms at ", test.min_effect(),
                                      " or more)")});
  if (drift.has_shift()) {
    const auto spread = [](const v1::Baseline& baseline) {
      return absl::StrCat(Fixed(baseline.mean()), " ± ", Fixed(baseline.stddev()));
    };
    const v1::DriftShift& shift = drift.shift();
    figures.Add({"Under version", absl::StrCat(drift.version())});
    figures.Add({"Shift of the mean", Fixed(shift.mean(), 3)});
    figures.Add({"Shift of the covariance", Fixed(shift.covariance(), 3)});
    figures.Add({"Baseline", absl::StrCat(spread(shift.reference_baseline()), " → ",
                                          spread(shift.new_baseline()))});
  }
  std::string text =
      Wrap(absl::StrCat(drift.drifted() ? "Drifted: " : "No drift: ", DescribeSides(drift))) +
      figures.ToString();
  if (!drift.drifted() || drift.examples().empty()) return text;

  Table examples({{"SHOWS IT MOST"}, {"SCORE", Align::kRight}, {"TEXT"}});
  for (const v1::DriftExample& example : drift.examples()) {
    examples.Add(
        {example.id(), Fixed(example.score(), 1), Printable(example.text(), kExampleWidth)});
  }
  absl::StrAppend(&text, "\n", examples.ToString());
  if (test.group_field().empty()) {
    text += "\nIf records are chunks of documents, name the document with --group-field.\n";
  }
  return text;
}

struct MeasureDrift {
  v1::MeasureDriftRequest request;

  explicit MeasureDrift(CLI::App& app) {
    AddCollection(app, request);
    AddVersionOption(app, request);
    app.add_flag_callback(
        "--queries", [this] { request.set_queries(true); },
        "Compare recent queries with earlier ones");
    app.add_option("--against", *request.mutable_other_collection(),
                   "Compare the records with another collection's")
        ->type_name("OTHER");
    AddDriftTest(app, *request.mutable_test());
    AddField(app, "--examples", request, &v1::MeasureDriftRequest::set_examples,
             "List the N records that most show the change; 10 by default")
        ->type_name("N");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response.drift()), DescribeDrift(response.drift()));
  }
};

struct AcceptDrift {
  v1::AcceptDriftRequest request;

  explicit AcceptDrift(CLI::App& app) {
    AddCollection(app, request);
    AddVersionOption(app, request);
    app.add_flag_callback(
        "--queries", [this] { request.set_queries(true); },
        "Forget the queries seen so far instead");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response), "Drift is measured from now on.\n");
  }
};

struct ListUnusualQueries {
  v1::ListUnusualQueriesRequest request;

  explicit ListUnusualQueries(CLI::App& app) {
    AddCollection(app, request);
    AddField(app, "--limit", request, &v1::ListUnusualQueriesRequest::set_limit, "10 by default")
        ->type_name("N");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    Table table({{"SCORE", Align::kRight}, {"TEXT"}});
    for (const v1::UnusualQuery& query : response.queries()) {
      table.Add({Fixed(query.score(), 1),
                 query.text().empty() ? "(a vector; see --json)" : query.text()});
    }
    return session.PrintList(response.queries(), AsIs, table, "No query has been kept yet.");
  }
};

std::string DescribePolicy(const v1::GetDriftPolicyResponse& response) {
  const v1::DriftPolicy& policy = response.policy();
  const v1::DriftTest& test = policy.test();
  Table settings;
  const auto add = [&](bool given, const char* name, const auto& value) {
    if (given) settings.Add({name, absl::StrCat(value)});
  };
  add(true, "Refit on drift", policy.refit_on_drift() ? "yes" : "no");
  add(policy.has_refit_on_growth(), "Refit on growth by", policy.refit_on_growth());
  add(!policy.spec().empty(), "Spec", policy.spec());
  add(policy.has_min_interval_seconds(), "Seconds between refits", policy.min_interval_seconds());
  add(!test.group_field().empty(), "Group field", test.group_field());
  add(test.has_significance(), "Significance", test.significance());
  add(test.has_min_effect(), "Least effect", test.min_effect());
  add(test.has_width(), "Width", test.width());
  add(policy.keep_queries() > 0, "Queries kept", policy.keep_queries());
  std::string text = response.has_policy() ? settings.ToString() : "No drift policy.\n";
  for (const v1::Refit& refit : response.refits()) {
    text +=
        "\n" +
        Wrap(absl::StrCat(
            DescribeTime(refit.time()), ": ", refit.reason(), " ",
            refit.promoted()
                ? absl::StrCat("Version ", refit.version(), " passed the gate and was promoted.")
                : absl::StrCat("Nothing was promoted: ", Printable(refit.error()), ".")));
  }
  return text;
}

struct DriftPolicy {
  v1::SetDriftPolicyRequest request;
  std::vector<CLI::Option*> settings;
  bool clear = false;

  explicit DriftPolicy(CLI::App& app) {
    using Policy = v1::DriftPolicy;
    Policy& policy = *request.mutable_policy();
    AddCollection(app, request);
    const auto others = std::ssize(app.get_options());
    app.add_flag_callback(
        "--refit-on-drift", [&policy] { policy.set_refit_on_drift(true); },
        "Refit when the records drift, and promote on the gate's pass");
    AddField(app, "--refit-on-growth", policy, &Policy::set_refit_on_growth,
             "Likewise at this many times the size at the fit")
        ->type_name("TIMES");
    app.add_option("--spec", *policy.mutable_spec(), "What to fit; live's own spec by default")
        ->type_name("SPEC");
    AddField(app, "--min-interval", policy, &Policy::set_min_interval_seconds,
             "The least time between refits; 3600 by default")
        ->type_name("SECONDS");
    AddDriftTest(app, *policy.mutable_test());
    AddField(app, "--keep-queries", policy, &Policy::set_keep_queries,
             "Keep the latest N sampled queries whole, for unusual-queries")
        ->type_name("N");
    settings = app.get_options();
    settings.erase(settings.begin(), settings.begin() + others);
    app.add_flag("--clear", clear, "Remove the policy");
  }

  absl::Status Run(Session& session) {
    const bool given = std::ranges::any_of(settings, &CLI::Option::count);
    if (clear && given) return absl::InvalidArgumentError("give a policy or --clear, not both");
    if (clear) request.clear_policy();
    if (clear || given) {
      ABSL_RETURN_IF_ERROR(session.client.Call(request).status());
    }
    v1::GetDriftPolicyRequest get;
    get.set_collection(request.collection());
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(get));
    return session.Print(JsonLine(response), DescribePolicy(response));
  }
};

}  // namespace

void AddDriftCommands(CommandLine& commands) {
  commands.Add<MeasureDrift>(
      "drift", "Test whether records or queries have changed since the fit",
      {"docs", "docs --group-field doc_id", "docs --queries", "docs --against staging"});
  commands.Add<AcceptDrift>("accept-drift", "End an alarm: measure drift from the present on",
                            {"docs", "docs --queries"});
  commands.Add<DriftPolicy>(
      "drift-policy", "Show or replace how drift is judged, and when to refit",
      {"docs --refit-on-drift --refit-on-growth 2 --group-field doc_id", "docs", "docs --clear"});
  commands.Add<ListUnusualQueries>("unusual-queries",
                                   "List the kept queries that most show their drift", {"docs"});
}

}  // namespace isotrope::cli
