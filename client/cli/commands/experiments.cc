#include <type_traits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"

namespace isotrope::cli {
namespace {

void AddExperimentName(CLI::App& app, auto& request) {
  AddCollection(app, request);
  AddArgument(app, "NAME", *request.mutable_name(), "The experiment's name");
}

std::string OutcomeName(v1::Outcome outcome) {
  return ShortEnumName("Outcome", v1::Outcome_Name(outcome));
}

std::string DescribeArms(const v1::Experiment& experiment) {
  return absl::StrJoin(experiment.arms(), ", ", [](std::string* out, const v1::Arm& arm) {
    absl::StrAppend(out, "version ", arm.version(), " (", Percent(arm.share()), ")");
  });
}

std::string DescribeMeasurement(const v1::Measurement& measurement) {
  if (!measurement.has_difference()) return Fixed(measurement.value(), 3);
  return absl::StrFormat("%.3f [%+.3f, %+.3f]", measurement.value(), measurement.difference().low(),
                         measurement.difference().high());
}

std::string DescribeExperiment(const v1::GetExperimentResponse& response) {
  const v1::Experiment& experiment = response.experiment();
  Table table({{"VERSION"},
               {"QUERIES", Align::kRight},
               {"P50 MS", Align::kRight},
               {"P99 MS", Align::kRight},
               {"EMPTY"},
               {"CLICKS"},
               {"RATING"},
               {"OVERLAP"},
               {"DROPPED", Align::kRight},
               {"FAILED", Align::kRight},
               {"STANDING"}});
  for (const v1::ArmReport& arm : response.arms()) {
    const bool control = arm.standing() == v1::STANDING_UNSPECIFIED;
    const auto measured = [&](std::string text) {
      return arm.queries() > 0 ? std::move(text) : "-";
    };
    table.Add({absl::StrCat(arm.version()), Grouped(arm.queries()),
               measured(Fixed(arm.latency_p50_ms(), 2)), measured(Fixed(arm.latency_p99_ms(), 2)),
               measured(DescribeMeasurement(arm.empty())),
               arm.has_clicks() ? measured(DescribeMeasurement(arm.clicks())) : "",
               arm.has_rating() ? DescribeMeasurement(arm.rating()) : "",
               arm.has_overlap() ? Fixed(arm.overlap(), 3) : "",
               arm.dropped() > 0 ? Grouped(arm.dropped()) : "",
               arm.failed() > 0 ? Grouped(arm.failed()) : "",
               control ? "control" : ShortEnumName("Standing", v1::Standing_Name(arm.standing()))});
  }
  return absl::StrCat(
      table.ToString(), "\n",
      Wrap(absl::StrCat(experiment.has_end_time() ? "Stopped" : "Running", ", and decided by ",
                        OutcomeName(experiment.outcome()),
                        ". Brackets hold the difference from the ", "control, at ",
                        Percent(experiment.confidence()), " confidence however often you look.")));
}

struct StartExperiment {
  v1::StartExperimentRequest request;
  std::vector<std::string> challengers;
  std::string outcome;

  explicit StartExperiment(CLI::App& app) {
    AddExperimentName(app, request);
    AddArgument(app, "VERSION", challengers, "A version to try, or VERSION=SHARE");
    app.add_option("--label", *request.mutable_label(),
                   "Whose searches take part; live by default");
    app.add_flag_callback(
        "--shadow", [this] { request.set_shadow(true); },
        "Repeat searches on the versions without changing any reply");
    app.add_option("--outcome", outcome, "What decides it; clicks by default, or empty in a shadow")
        ->type_name("clicks|rating|empty");
    AddField(app, "--confidence", request, &v1::StartExperimentRequest::set_confidence,
             "Of the intervals; 0.95 by default");
  }

  absl::Status Run(Session& session) {
    for (const v1::Outcome known : {v1::OUTCOME_CLICKS, v1::OUTCOME_RATING, v1::OUTCOME_EMPTY}) {
      if (outcome == OutcomeName(known)) request.set_outcome(known);
    }
    if (!outcome.empty() && request.outcome() == v1::OUTCOME_UNSPECIFIED) {
      return absl::InvalidArgumentError("--outcome takes clicks, rating or empty");
    }
    for (const std::string& text : challengers) {
      const std::vector<std::string> parts = absl::StrSplit(text, absl::MaxSplits('=', 1));
      v1::Challenger& challenger = *request.add_challengers();
      challenger.set_version(parts[0]);
      if (parts.size() == 1) continue;
      double share = 0;
      if (!absl::SimpleAtod(parts[1], &share)) {
        return absl::InvalidArgumentError(
            absl::StrCat("the share in ", Printable(text), " must be a number such as 0.1"));
      }
      challenger.set_share(share);
    }
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    const v1::Experiment& experiment = response.experiment();
    return session.Print(
        JsonLine(experiment),
        Wrap(absl::StrCat(
            experiment.shadow() ? "Shadowing " : "Splitting ", experiment.label(), ": ",
            DescribeArms(experiment), ".",
            experiment.shadow() ? "" : " Searches take part when they give a --key.")));
  }
};

struct ShowExperiment {
  v1::GetExperimentRequest request;

  explicit ShowExperiment(CLI::App& app) { AddExperimentName(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response), DescribeExperiment(response));
  }
};

struct ListExperiments {
  v1::ListExperimentsRequest request;

  explicit ListExperiments(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    Table table({{"NAME"}, {"LABEL"}, {"KIND"}, {"STATE"}, {"ARMS"}});
    for (const v1::Experiment& experiment : response.experiments()) {
      table.Add({experiment.name(), experiment.label(), experiment.shadow() ? "shadow" : "split",
                 experiment.has_end_time() ? "stopped" : "running", DescribeArms(experiment)});
    }
    return session.PrintList(response.experiments(), AsIs, table, "No experiments.");
  }
};

template <class Request>
struct EndExperiment {
  Request request;

  explicit EndExperiment(CLI::App& app) { AddExperimentName(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    const char* done = std::is_same_v<Request, v1::StopExperimentRequest> ? "Stopped" : "Deleted";
    return session.Print(JsonLine(response),
                         absl::StrCat(done, " experiment ", request.name(), ".\n"));
  }
};

struct Feedback {
  v1::RecordFeedbackRequest request;

  explicit Feedback(CLI::App& app) {
    AddCollection(app, request);
    AddArgument(app, "REPLY", *request.mutable_reply_id(), "The reply_id of a search's result");
    app.add_flag_callback(
        "--click", [this] { request.set_clicked(true); }, "The user followed a hit");
    AddField(app, "--rating", request, &v1::RecordFeedbackRequest::set_rating,
             "From 0 (bad) to 1 (good)");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response), "Recorded.\n");
  }
};

}  // namespace

void AddExperimentCommands(CommandLine& commands) {
  commands.Add<StartExperiment>("start-experiment", "Split or shadow a label's searches",
                                {"docs whiten 3=0.1", "docs preview 3 4 --shadow"});
  commands.Add<Feedback>("feedback", "Record a click or a rating for a result",
                         {"docs REPLY --click", "docs REPLY --rating 0.75"});
  commands.Add<ShowExperiment>("experiment", "Report on an experiment", {"docs whiten"});
  commands.Add<ListExperiments>("experiments", "List a collection's experiments", {"docs"});
  commands.Add<EndExperiment<v1::StopExperimentRequest>>(
      "stop-experiment", "Give the label its traffic back, and keep the results", {"docs whiten"});
  commands.Add<EndExperiment<v1::DeleteExperimentRequest>>(
      "delete-experiment", "Remove a stopped experiment and its results", {"docs whiten"});
}

}  // namespace isotrope::cli
