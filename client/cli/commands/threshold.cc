#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"
#include "client/cli/commands/scope_options.h"
#include "client/cli/output/charts.h"

namespace isotrope::cli {
namespace {

constexpr size_t kBarWidth = 20;

std::string DescribeConversion(const v1::ConvertThresholdResponse& threshold) {
  Table units;
  units.Add({"z", DescribeZ(threshold.has_z(), threshold.z())})
      .Add({"Cosine", Fixed(threshold.cosine())})
      .Add({"Share that passes",
            absl::StrCat(Percent(threshold.share()), " of ", DescribeSample(threshold.sample()))})
      .Add({"Chance matches", Rounded(threshold.chance_matches()) + " for each query"});
  Table basis;
  basis.Add({"Version", absl::StrCat(threshold.version())});
  AddBaselineRows(threshold.baseline(), basis);
  return absl::StrCat(
      units.ToString(), "\n", basis.ToString(),
      threshold.out_of_reach() ? "\n" + DescribeOutOfReach(threshold.baseline()) : "",
      BaselineCaveat(threshold.baseline()));
}

// The options that make a search use the baseline that a recommendation holds for.
std::string BaselineOption(const v1::BaselineChoice& baseline) {
  if (!baseline.reference_set().empty()) return " --baseline " + baseline.reference_set();
  return baseline.kind() == v1::BASELINE_KIND_QUERY ? " --baseline query" : "";
}

std::string DescribeRecommendation(const v1::RecommendThresholdResponse& advice) {
  const auto percent = [](double share) { return Fixed(100 * share, 1) + "%"; };
  Table table({{"Z", Align::kRight},
               {"REAL EMPTY", Align::kRight},
               {""},
               {"OFF-TOPIC EMPTY", Align::kRight},
               {""}});
  for (const v1::EmptyShares& point : advice.curve()) {
    table.Add({Fixed(point.z(), 2), percent(point.real_empty()), Bar(point.real_empty(), kBarWidth),
               percent(point.off_topic_empty()), Bar(point.off_topic_empty(), kBarWidth)});
  }
  const v1::EmptyShares& best = advice.recommended();
  const std::string verdict =
      !advice.significant()
          ? "No threshold tells these real queries from the off-topic ones by more than chance "
            "would. More queries may."
          : absl::StrCat("Recommended for version ", advice.version(), ": --min-z ", best.z(),
                         BaselineOption(advice.baseline()), ", which leaves ",
                         percent(best.off_topic_empty()), " of off-topic queries and ",
                         percent(best.real_empty()), " of real ones empty.");
  return absl::StrCat(table.ToString(), "\n", Wrap(verdict));
}

struct Threshold {
  v1::ConvertThresholdRequest request;
  std::optional<BaselineQuery> query;
  std::string real_path;
  std::string off_topic_path;
  std::vector<CLI::Option*> choices;

  explicit Threshold(CLI::App& app) {
    using Request = v1::ConvertThresholdRequest;
    AddCollection(app, request);
    choices = {
        AddField(app, "--z", request, &Request::set_z, "Standard deviations above the mean")
            ->type_name("Z"),
        AddField(app, "--cosine", request, &Request::set_cosine, "A cosine under the version")
            ->type_name("C"),
        AddField(app, "--share", request, &Request::set_share,
                 "The share of random pairs that should pass, up to 1")
            ->type_name("P"),
        AddField(app, "--chance-matches", request, &Request::set_chance_matches,
                 "How many unrelated records should pass for each query")
            ->type_name("N"),
        app.add_option("--queries", real_path, "Recommend a z: queries that should get hits")
            ->type_name("FILE")};
    auto* off_topic = app.add_option("--off-topic", off_topic_path, "Queries that should get none")
                          ->type_name("FILE");
    off_topic->needs(choices.back());
    choices.back()->needs(off_topic);
    AddVersionOption(app, request);
    AddScope(app, request);
    AddBaseline(app, *request.mutable_baseline());
    query.emplace(app);
    AddEncoder(app, request);
    AddSampling(app, *request.mutable_sampling());
    for (const char* unused : {"--query", "--id", "--sample", "--seed", "--skip-same"}) {
      choices.back()->excludes(unused);
    }
  }

  absl::Status Run(Session& session) {
    if (std::ranges::count_if(choices, [](const auto* given) { return !given->empty(); }) != 1) {
      return absl::InvalidArgumentError(
          "threshold takes one of --z, --cosine, --share, --chance-matches and --queries");
    }
    return real_path.empty() ? Convert(session) : Recommend(session);
  }

  absl::Status Convert(Session& session) {
    ABSL_RETURN_IF_ERROR(query->CopyTo(request));
    ABSL_ASSIGN_OR_RETURN(const auto threshold, session.client.Call(request));
    return session.Print(JsonLine(threshold, {"baseline"}).Merge(threshold.baseline()),
                         DescribeConversion(threshold));
  }

  absl::Status Recommend(Session& session) const {
    v1::RecommendThresholdRequest ask;
    ask.set_collection(request.collection());
    ask.set_version(request.version());
    ask.set_tenant(request.tenant());
    *ask.mutable_filter() = request.filter();
    ask.set_encoder(request.encoder());
    *ask.mutable_baseline() = request.baseline();
    ABSL_RETURN_IF_ERROR(ReadQueries(real_path, *ask.mutable_real_queries()).status());
    ABSL_RETURN_IF_ERROR(ReadQueries(off_topic_path, *ask.mutable_off_topic_queries()).status());
    ABSL_ASSIGN_OR_RETURN(const auto advice, session.client.Call(std::move(ask)));
    return session.Print(JsonLine(advice.recommended())
                             .Merge(advice.baseline())
                             .Merge(advice, {"recommended", "baseline"}),
                         DescribeRecommendation(advice));
  }
};

}  // namespace

void AddThresholdCommand(CommandLine& commands) {
  commands.Add<Threshold>(
      "threshold", "State a threshold in every unit, or recommend one",
      {"docs --z 4", "docs --cosine 0.75 --version 1", "docs --chance-matches 0.1",
       "docs --queries real.npy --off-topic unrelated.npy"});
}

}  // namespace isotrope::cli
