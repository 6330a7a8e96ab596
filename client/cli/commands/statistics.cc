#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"
#include "client/cli/commands/scope_options.h"
#include "client/cli/output/charts.h"

namespace isotrope::cli {
namespace {

struct Diagnose {
  v1::DiagnoseRequest request;

  explicit Diagnose(CLI::App& app) {
    AddCollection(app, request);
    AddVersionOption(app, request, "Diagnose this version's output, not the vectors as stored");
    AddScope(app, request);
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto found, session.client.Call(request));
    Table table;
    table.Add({"Records", Grouped(found.count())})
        .Add({"Average norm", Fixed(found.average_norm())})
        .Add({"Norm of the mean",
              absl::StrCat(Fixed(found.mean_vector_norm()), " (",
                           Percent(found.mean_vector_norm() / found.average_norm()),
                           " of the average norm)")})
        .Add({"Participation ratio", absl::StrCat(Fixed(found.participation_ratio(), 1), " of ",
                                                  Counted(found.dimension(), "dimension"))})
        .Add({"Rank", Grouped(found.rank())});
    return session.Print(
        JsonLine(found),
        absl::StrCat(table.ToString(), "\n",
                     DrawSpectrum(found.eigenvalues(), found.cumulative_explained_variance()), "\n",
                     Wrap(found.reading())));
  }
};

std::string DescribeQuantiles(const v1::GetStatisticsResponse& statistics) {
  const v1::Baseline& baseline = statistics.baseline();
  Table table({{"QUANTILE", Align::kRight}, {"COSINE", Align::kRight}, {"Z", Align::kRight}});
  for (const v1::Quantile& quantile : statistics.quantiles()) {
    const double z = (quantile.cosine() - baseline.mean()) / baseline.stddev();
    table.Add({absl::StrCat(100 * quantile.probability(), "%"), Fixed(quantile.cosine()),
               DescribeZ(baseline.has_max_z(), z)});
  }
  return table.ToString();
}

struct Stats {
  v1::GetStatisticsRequest request;
  std::optional<BaselineQuery> query;
  std::vector<double> quantiles;

  explicit Stats(CLI::App& app) {
    AddCollection(app, request);
    AddVersionOption(app, request);
    AddScope(app, request);
    AddBaseline(app, *request.mutable_baseline());
    query.emplace(app);
    AddEncoder(app, request);
    AddSampling(app, *request.mutable_sampling());
    app.add_option("--quantiles", quantiles, "Which quantiles to give, each from 0 to 1")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("P,P,...");
    AddField(app, "--bins", request, &v1::GetStatisticsRequest::set_bins,
             "The histogram's bins; 40 by default")
        ->type_name("N");
  }

  absl::Status Run(Session& session) {
    ABSL_RETURN_IF_ERROR(query->CopyTo(request));
    request.mutable_quantiles()->Assign(quantiles.begin(), quantiles.end());
    ABSL_ASSIGN_OR_RETURN(const auto statistics, session.client.Call(request));
    return session.Print(JsonLine(statistics.baseline()).Merge(statistics, {"baseline"}),
                         Describe(statistics));
  }

  std::string Describe(const v1::GetStatisticsResponse& statistics) const {
    const v1::SampleSummary& sample = statistics.sample();
    Table table;
    table.Add({"Version", absl::StrCat(statistics.version())});
    AddBaselineRows(statistics.baseline(), table);
    if (const std::string& field = request.sampling().skip_same_field(); !field.empty()) {
      table.Add({"Where " + field + " differs",
                 absl::StrCat(Fixed(sample.mean()), " ± ", Fixed(sample.stddev()))});
    }
    if (statistics.has_share_above_3_sigma()) {
      table.Add({"Pairs above z = 3",
                 Percent(statistics.share_above_3_sigma()) + " (a Gaussian has 0.135%)"});
    }
    const v1::Histogram& histogram = statistics.histogram();
    return absl::StrCat(table.ToString(), "\nCosines of ", DescribeSample(sample), ":\n",
                        DrawHistogram(histogram.counts(), histogram.low(), histogram.high()), "\n",
                        DescribeQuantiles(statistics), BaselineCaveat(statistics.baseline()));
  }
};

}  // namespace

void AddStatisticsCommands(CommandLine& commands) {
  commands.Add<Diagnose>("diagnose", "Show how the vectors crowd together, and why",
                         {"docs", "docs --version live"});
  commands.Add<Stats>("stats", "Show the distribution of the cosine between unrelated vectors",
                      {"docs", "docs --version 2 --skip-same doc_id", "docs --query query.npy"});
}

}  // namespace isotrope::cli
