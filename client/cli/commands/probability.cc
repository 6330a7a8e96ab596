#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"
#include "client/cli/files/delimited.h"
#include "client/cli/output/charts.h"

namespace isotrope::cli {
namespace {

constexpr int kPointsPerRow = 5;
constexpr int kHitsPerRequest = 16384;

absl::Status PrintCurve(const Session& session, const v1::ProbabilityCurve& curve) {
  Table table({{"Z", Align::kRight}, {"PROBABILITY", Align::kRight}, {"95% BAND"}, {""}});
  for (int i = 0; i < curve.points_size(); i += kPointsPerRow) {
    const v1::ProbabilityPoint& point = curve.points(i);
    table.Add({Fixed(point.z(), 2), Fixed(point.probability(), 3),
               absl::StrCat(Fixed(point.low(), 3), " to ", Fixed(point.high(), 3)),
               Bar(point.probability(), 30)});
  }
  std::string about = absl::StrCat(
      "Version ", curve.version(), ", ", BaselineName(curve.baseline()), " baseline, from ",
      Counted(curve.hits(), "hit"), " of which ", Grouped(curve.relevant()), " were relevant.");
  if (curve.has_calibration_error()) {
    absl::StrAppend(
        &about, " Calibration error on unseen queries: ", Fixed(curve.calibration_error(), 3), ".");
  }
  return session.Print(JsonLine(curve), absl::StrCat(Wrap(about), "\n", table.ToString(), "\n",
                                                     Wrap("It assumes: " + curve.sampling())));
}

struct FitProbability {
  v1::FitProbabilityRequest request;

  explicit FitProbability(CLI::App& app) {
    using Request = v1::FitProbabilityRequest;
    AddCollection(app, request);
    AddVersionOption(app, request);
    app.add_option("--set", *request.mutable_set(), "The evaluation set, if there are several")
        ->type_name("NAME");
    AddField(app, "-k", request, &Request::set_k, "The k that searches use; the set's by default")
        ->type_name("K");
    app.add_flag_callback(
        "--feedback", [this] { request.set_feedback(true); },
        "Fit on what record-relevance has stored, instead of a set");
    AddBaseline(app, *request.mutable_baseline());
    AddField(app, "--width", request, &Request::set_width,
             "The kernel's, in z; the most likely by default")
        ->type_name("W");
    app.add_flag_callback("--dry-run", [this] { request.set_dry_run(true); }, "Store nothing");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return PrintCurve(session, response.curve());
  }
};

struct ShowProbability {
  v1::GetProbabilityRequest request;
  bool clear = false;

  explicit ShowProbability(CLI::App& app) {
    AddCollection(app, request);
    AddVersionOption(app, request);
    app.add_flag("--clear", clear, "Remove the curve and the version's feedback");
  }

  absl::Status Run(Session& session) const {
    if (clear) {
      v1::DeleteProbabilityRequest removal;
      removal.set_collection(request.collection());
      removal.set_version(request.version());
      ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(removal));
      return session.Print(JsonLine(response), "Removed the curve and its feedback.\n");
    }
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    if (response.has_curve()) return PrintCurve(session, response.curve());
    return absl::NotFoundError("the version has no probability curve; fit-probability makes one");
  }
};

absl::StatusOr<std::vector<v1::Relevance>> ReadRelevance(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Line> lines, ReadDelimited(path, /*columns=*/4));
  const std::vector<std::string> names = {"query", "id", "z", "relevant"};
  std::vector<size_t> columns = {0, 1, 2, 3};
  std::vector<v1::Relevance> hits;
  for (const Line& line : lines) {
    std::vector<std::string> cells = line.cells;
    std::vector<size_t> named;
    for (const std::string& name : names) {
      const auto is_named = [&](const std::string& cell) {
        return absl::EqualsIgnoreCase(cell, name);
      };
      named.push_back(std::ranges::find_if(cells, is_named) - cells.begin());
    }
    if (hits.empty() && std::ranges::max(named) < cells.size()) {  // A header.
      columns = named;
      continue;
    }
    cells.resize(std::max(cells.size(), std::ranges::max(columns) + 1));
    double z = 0;
    bool relevant = false;
    if (cells[columns[0]].empty() || cells[columns[1]].empty() ||
        !absl::SimpleAtod(cells[columns[2]], &z) || !std::isfinite(z) ||
        !absl::SimpleAtob(cells[columns[3]], &relevant)) {
      return line.Error(path, R"(the form is "query id z relevant", where relevant is 1 or 0)");
    }
    v1::Relevance& hit = hits.emplace_back();
    hit.set_query(cells[columns[0]]);
    hit.set_id(cells[columns[1]]);
    hit.set_z(z);
    hit.set_relevant(relevant);
  }
  if (hits.empty()) return absl::InvalidArgumentError(path + ": the file has no rows");
  return hits;
}

struct RecordRelevance {
  v1::RecordRelevanceRequest request;
  std::string path;

  explicit RecordRelevance(CLI::App& app) {
    AddCollection(app, request);
    AddVersionArgument(app, request);
    AddArgument(app, "FILE", path, "A table with the columns query, id, z and relevant");
    AddBaseline(app, *request.mutable_baseline());
  }

  absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Relevance> hits, ReadRelevance(path));
    for (const v1::Relevance& hit : hits) {
      *request.add_hits() = hit;
      if (request.hits_size() < kHitsPerRequest && &hit != &hits.back()) continue;
      ABSL_RETURN_IF_ERROR(session.client.Call(request).status());
      request.clear_hits();
    }
    return session.Print(JsonLine().Add("hits", hits.size()),
                         absl::StrCat("Recorded ", Counted(hits.size(), "hit"), ".\n"));
  }
};

}  // namespace

void AddProbabilityCommands(CommandLine& commands) {
  commands.Add<FitProbability>("fit-probability",
                               "Fit z to the probability of relevance, which hits then carry",
                               {"docs", "docs -k 5 --baseline query", "docs --feedback"});
  commands.Add<ShowProbability>("probability", "Show or remove a version's probability curve",
                                {"docs", "docs --version 2 --clear"});
  commands.Add<RecordRelevance>("record-relevance", "Record which hits were relevant",
                                {"docs 2 judged.csv"});
}

}  // namespace isotrope::cli
