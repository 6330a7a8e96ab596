#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"

namespace isotrope::cli {
namespace {

Table PointTable(std::string first) {
  std::vector<Column> columns = {{std::move(first)}};
  for (const char* name : {"Z", "PRECISION", "RECALL", "REJECTION", "ANSWERED", "EMPTY"}) {
    columns.push_back({name, Align::kRight});
  }
  return Table(std::move(columns));
}

void AddPoint(std::string first, const v1::ThresholdPoint& point, Table& table) {
  table.Add({std::move(first), Fixed(point.z(), 2),
             point.has_precision() ? Fixed(point.precision(), 3) : "", Fixed(point.recall(), 3),
             point.has_rejection() ? Fixed(point.rejection(), 3) : "", Fixed(point.answered(), 3),
             Fixed(point.empty(), 3)});
}

void AddGoal(CLI::App& app, v1::ThresholdGoal& goal) {
  using Goal = v1::ThresholdGoal;
  const auto add = [&](const char* name, void (Goal::*set)(double), const char* help) {
    AddField(app, name, goal, set, help)->type_name("SHARE")->group("GOAL");
  };
  add("--precision", &Goal::set_precision, "The least share of the hits that are relevant");
  add("--recall", &Goal::set_recall, "The least recall");
  add("--rejection", &Goal::set_rejection, "The least share of unanswerable queries left empty");
  add("--answered", &Goal::set_answered, "The least share of answerable queries not left empty");
  app.add_option("--set", *goal.mutable_set(), "The evaluation set, if there are several")
      ->type_name("NAME");
  AddBaseline(app, *goal.mutable_baseline());
}

bool HasFigures(const v1::ThresholdGoal& goal) {
  return goal.has_precision() || goal.has_recall() || goal.has_rejection() || goal.has_answered();
}

std::string DescribeGoal(const v1::ThresholdGoal& goal) {
  std::string text = absl::StrCat("The goal on set ", goal.set());
  for (const auto& [name, least] : {std::pair("precision", goal.precision()),
                                    {"recall", goal.recall()},
                                    {"rejection", goal.rejection()},
                                    {"answered", goal.answered()}}) {
    if (least > 0) absl::StrAppend(&text, ", ", name, " ≥ ", least);
  }
  return text + ":\n";
}

struct Calibrate {
  v1::CalibrateRequest request;

  explicit Calibrate(CLI::App& app) {
    AddCollection(app, request);
    AddVersionOption(app, request);
    AddGoal(app, *request.mutable_goal());
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    for (const v1::Calibration& calibration : response.calibrations()) {
      Table table = PointTable("");
      for (const v1::ThresholdPoint& point : calibration.curve()) AddPoint("", point, table);
      if (calibration.has_recommended()) AddPoint("recommended", calibration.recommended(), table);
      const bool missed = HasFigures(request.goal()) && !calibration.has_recommended();
      ABSL_RETURN_IF_ERROR(session.Print(
          JsonLine().Add("version", response.version()).Merge(calibration),
          absl::StrCat("Version ", response.version(), ", ", BaselineName(calibration.baseline()),
                       " baseline:\n", table.ToString(),
                       missed ? "No z reaches the goal.\n\n" : "\n")));
    }
    return absl::OkStatus();
  }
};

struct DefaultThreshold {
  v1::SetDefaultThresholdRequest request;
  bool clear = false;

  explicit DefaultThreshold(CLI::App& app) {
    AddCollection(app, request);
    AddGoal(app, *request.mutable_goal());
    app.add_flag("--clear", clear, "Remove the default threshold");
  }

  absl::Status Run(Session& session) {
    const v1::ThresholdGoal& goal = request.goal();
    const bool has_goal =
        HasFigures(goal) || !goal.set().empty() || goal.baseline().ByteSizeLong() > 0;
    if (clear && has_goal) return absl::InvalidArgumentError("give a goal or --clear, not both");
    if (clear) request.clear_goal();
    if (clear || has_goal) return Show(session, session.client.Call(request));
    v1::GetDefaultThresholdRequest get;
    get.set_collection(request.collection());
    return Show(session, session.client.Call(get));
  }

  static absl::Status Show(const Session& session, const auto& response) {
    if (!response.ok()) return response.status();
    const v1::DefaultThreshold& threshold = response->threshold();
    Table table = PointTable("VERSION");
    for (const v1::VersionThreshold& one : threshold.versions()) {
      if (!one.has_point()) continue;
      AddPoint(absl::StrCat(one.version(), ", ", BaselineName(one.baseline()), " baseline"),
               one.point(), table);
    }
    return session.Print(JsonLine(threshold),
                         threshold.has_goal() ? DescribeGoal(threshold.goal()) + table.ToString()
                                              : "No default threshold.\n");
  }
};

}  // namespace

void AddCalibrationCommands(CommandLine& commands) {
  commands.Add<Calibrate>(
      "calibrate", "Show what each z does to labelled queries, and recommend one",
      {"docs", "docs --rejection 0.9", "docs --precision 0.8 --baseline query"});
  commands.Add<DefaultThreshold>("default-threshold",
                                 "Show or set the goal that gives each version its default z",
                                 {"docs --rejection 0.9 --answered 0.8", "docs", "docs --clear"});
}

}  // namespace isotrope::cli
