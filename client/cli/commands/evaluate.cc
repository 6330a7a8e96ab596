#include <algorithm>
#include <filesystem>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/evidence.h"
#include "client/cli/commands/follow_job.h"
#include "client/cli/commands/label_options.h"
#include "client/cli/commands/labels.h"
#include "client/cli/output/exports.h"

namespace isotrope::cli {
namespace {

// An option that may be repeated, and is seen in the order of the command line.
void AddRepeated(CLI::App& app, const std::string& name, const std::string& type,
                 const std::function<void(const std::string&)>& add, const std::string& help) {
  app.add_option_function<std::string>(name, add, help)->type_name(type)->trigger_on_parse();
}

absl::StatusOr<v1::Job> RunStudy(Session& session, const StudyOptions& options, auto request) {
  ABSL_RETURN_IF_ERROR(options.Read(*request.mutable_study()));
  const std::string collection = request.collection();
  CancelJobOnInterrupt();
  ABSL_ASSIGN_OR_RETURN(const auto started, session.client.Call(std::move(request)));
  return WaitWithProgress(session.client, collection, started.job().id());
}

absl::Status WriteRuns(const v1::Report& report, const std::filesystem::path& folder) {
  std::vector<std::pair<std::string, std::string>> runs;
  for (const v1::VariantReport& variant : report.variants()) {
    const std::string tag =
        absl::StrCat(runs.size() + 1, "-", variant.spec().substr(0, variant.spec().find(':')));
    ABSL_ASSIGN_OR_RETURN(std::string run, ToTrecRun(variant, tag));
    runs.emplace_back(folder / (tag + ".run"), std::move(run));
  }
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(folder, reported_by_the_write);
  for (const auto& [path, run] : runs) {
    if (!(std::ofstream(path) << run << std::flush)) return absl::ErrnoToStatus(errno, path);
  }
  return absl::OkStatus();
}

struct Evaluate {
  v1::EvaluateRequest request;
  StudyOptions study;
  bool csv = false;
  bool per_query = false;
  std::string trec_folder;

  explicit Evaluate(CLI::App& app) : study(app, *request.mutable_study()) {
    AddCollection(app, request);
    AddRepeated(
        app, "--version", "V", [this](auto& name) { request.add_variants()->set_version(name); },
        "A version to score; may be repeated. By default live and the other loaded ones");
    AddRepeated(
        app, "--spec", "SPEC", [this](auto& spec) { request.add_variants()->set_spec(spec); },
        "A spec to fit and score; may be repeated. All are compared with the first");
    AddRepeated(
        app, "--collection", "NAME[:V]",
        [this](const std::string& name) {
          const std::pair<std::string, std::string> parts = absl::StrSplit(name, ':');
          v1::Variant& variant = *request.add_variants();
          variant.set_collection(parts.first);
          variant.set_version(parts.second);
        },
        "Another collection to score, by its own stored set unless the labels hold no vectors");
    app.add_flag_callback(
        "--all-queries", [this] { request.set_all_queries(true); },
        "Use both halves, even for a variant that has learned from labels");
    app.add_flag("--csv", csv, "Print CSV");
    app.add_flag("--per-query", per_query, "Give each query's figures, in CSV or JSON");
    app.add_option("--trec", trec_folder, "Write a TREC run file for each variant")
        ->type_name("DIR");
  }

  absl::Status Run(Session& session) {
    if (csv && session.json) return absl::InvalidArgumentError("give --csv or --json, not both");
    if (per_query && !csv && !session.json) {
      return absl::InvalidArgumentError("--per-query needs --csv or --json");
    }
    auto& variants = *request.mutable_variants();
    if (!variants.empty() &&
        (!variants[0].collection().empty() || (variants.size() == 1 && variants[0].has_spec()))) {
      variants.Add()->set_version("live");  // Something of this collection to compare it with.
      std::rotate(variants.pointer_begin(), variants.pointer_end() - 1, variants.pointer_end());
    }
    request.set_with_queries(per_query || !trec_folder.empty());
    ABSL_ASSIGN_OR_RETURN(const v1::Job job, RunStudy(session, study, request));
    ABSL_ASSIGN_OR_RETURN(v1::Report report, ReportOf(session.client, request.collection(), job));
    if (!trec_folder.empty()) {
      ABSL_RETURN_IF_ERROR(WriteRuns(report, trec_folder));
    }
    if (csv) return Session::Write(ToCsv(report, per_query));
    for (v1::VariantReport& variant : *report.mutable_variants()) {
      if (!per_query) variant.clear_per_query();
    }
    return PrintReport(session, report, job.version());
  }
};

// A transform that learns from a few coarse labels can leave the usual thresholds out of reach.
absl::Status PrintHighestZ(Client& client, const std::string& collection, const v1::Job& job) {
  ABSL_ASSIGN_OR_RETURN(const v1::Version version, VersionOf(client, collection, job));
  const v1::Baseline& baseline = version.report().after();
  if (!baseline.has_max_z()) return absl::OkStatus();
  return Session::Write(absl::StrCat("Its highest possible z is ", Fixed(baseline.max_z(), 2),
                                     ", so --min-z must be lower.\n"));
}

struct Tune {
  v1::TuneRequest request;
  StudyOptions study;
  std::string strategy;
  bool promote = false;

  explicit Tune(CLI::App& app) : study(app, *request.mutable_study()) {
    AddCollection(app, request);
    AddRepeated(
        app, "--spec", "SPEC", [this](auto& spec) { request.add_specs(spec); },
        "Try this instead of the built-in candidates; may be repeated");
    AddField(app, "--max-loss", request, &v1::TuneRequest::set_max_loss,
             "Find the fewest dimensions that lose no more than this against raw")
        ->type_name("LOSS");
    AddField(app, "--budget", request, &v1::TuneRequest::set_budget,
             "Try at most N candidates, searching the continuous options")
        ->type_name("N");
    app.add_option("--strategy", strategy,
                   "How to spend it: gaussian_process (the default) or random")
        ->type_name("NAME");
    AddField(app, "--seed", request, &v1::TuneRequest::set_seed, "Start that search elsewhere")
        ->type_name("S");
    app.add_flag_callback(
        "--exhaustive", [this] { request.set_exhaustive(true); },
        "Score every candidate exactly, even one that cannot win");
    auto* dry_run = app.add_flag_callback(
        "--dry-run", [this] { request.set_dry_run(true); }, "Make no version");
    app.add_flag("--promote", promote, "Serve the chosen version, if it passes the gate")
        ->excludes(dry_run);
  }

  absl::Status Run(Session& session) {
    v1::TuneStrategy named = v1::TUNE_STRATEGY_UNSPECIFIED;
    if (!strategy.empty() &&
        !v1::TuneStrategy_Parse("TUNE_STRATEGY_" + absl::AsciiStrToUpper(strategy), &named)) {
      return absl::InvalidArgumentError("--strategy is gaussian_process or random");
    }
    request.set_strategy(named);
    ABSL_ASSIGN_OR_RETURN(const v1::Job job, RunStudy(session, study, request));
    ABSL_ASSIGN_OR_RETURN(const auto report, ReportOf(session.client, request.collection(), job));
    ABSL_RETURN_IF_ERROR(PrintReport(session, report, job.version()));
    if (!session.json && job.version() > 1) {
      ABSL_RETURN_IF_ERROR(PrintHighestZ(session.client, request.collection(), job));
    }
    if (!promote) return absl::OkStatus();
    v1::PromoteRequest promotion;
    promotion.set_collection(request.collection());
    promotion.set_version(absl::StrCat(job.version()));
    promotion.set_require_pass(true);
    return MoveLabel(session, promotion);
  }
};

}  // namespace

void AddEvaluationCommands(CommandLine& commands) {
  commands.Add<Evaluate>("eval", "Score versions or specs on labelled queries, and compare them",
                         {"docs --label-field topic", "docs --queries q.jsonl --qrels qrels.tsv",
                          "docs --version live --spec zca --spec abtt:k=3 --trec runs"});
  commands.Add<Tune>(
      "tune", "Find the best transform for labelled queries, or keep raw",
      {"docs --label-field topic", "docs --queries q.jsonl --qrels qrels.tsv --promote",
       "docs --max-loss 0.01", "docs --budget 12"});
}

}  // namespace isotrope::cli
