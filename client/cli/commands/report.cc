#include <fstream>
#include <iostream>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/follow_job.h"
#include "client/cli/commands/label_options.h"
#include "client/cli/commands/same_collection.h"
#include "client/cli/files/pending_file.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/wrappers.pb.h"
#include "server/console/report_page.h"

namespace isotrope::cli {
namespace {

constexpr int kReportBins = 80;

// A JSON object of messages in the HTTP API's form, which is what the console's views read.
class SavedReplies {
 public:
  void AddJson(std::string_view key, std::string_view json) {
    members_.push_back(absl::StrCat("\"", key, "\":", json));
  }

  absl::Status Add(std::string_view key, const google::protobuf::Message& message) {
    std::string json;
    ABSL_RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(
        message, &json,
        {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true}));
    AddJson(key, json);
    return absl::OkStatus();
  }

  absl::Status AddText(std::string_view key, std::string_view text) {
    google::protobuf::StringValue value;
    value.set_value(text);
    return Add(key, value);
  }

  std::string ToString() const { return absl::StrCat("{", absl::StrJoin(members_, ","), "}"); }

 private:
  std::vector<std::string> members_;
};

// Raw, live and the newest, as far as they are loaded.
std::vector<std::string> UsualVersions(const v1::ListVersionsResponse& listed, uint32_t live) {
  std::set<uint32_t> numbers = {live};
  uint32_t newest = live;
  for (const v1::Version& version : listed.versions()) {
    if (!version.loaded()) continue;
    if (version.number() == 1) numbers.insert(1);
    newest = version.number();
  }
  numbers.insert(newest);
  std::vector<std::string> names;
  for (const uint32_t number : numbers) names.push_back(absl::StrCat(number));
  return names;
}

struct WriteReport {
  v1::EvaluateRequest request;
  StudyOptions study;
  std::vector<std::string> versions;
  std::string path;
  bool overwrite = false;

  explicit WriteReport(CLI::App& app) : study(app, *request.mutable_study()) {
    AddCollection(app, request);
    app.add_option("-o,--output", path, "The file to write; COLLECTION-report.html by default")
        ->type_name("FILE");
    app.add_flag("--overwrite", overwrite, "Replace the file if it exists");
    app.add_option("--version", versions,
                   "A version to show; may be repeated. All are compared with the first. By "
                   "default raw, live and the newest")
        ->type_name("V")
        ->allow_extra_args(false);
  }

  template <class Request>
  Request About(const std::string& version = "") const {
    Request about;
    about.set_collection(request.collection());
    if constexpr (requires { about.version(); }) about.set_version(version);
    return about;
  }

  // Absent, with the reason saved, where there are no labels or the key may only read.
  absl::StatusOr<std::optional<v1::Report>> Compare(Client& client, SavedReplies& saved) {
    ABSL_RETURN_IF_ERROR(study.Read(*request.mutable_study()));
    const bool asked_for = request.study().has_labels() || !request.study().set().empty();
    for (const std::string& version : versions) request.add_variants()->set_version(version);
    CancelJobOnInterrupt();
    const absl::StatusOr<v1::EvaluateResponse> started = client.Call(request);
    if (!asked_for &&
        (absl::IsNotFound(started.status()) || absl::IsPermissionDenied(started.status()))) {
      std::cerr << Wrap(absl::StrCat("The report has no comparison: ", started.status().message()));
      ABSL_RETURN_IF_ERROR(saved.AddText("why_no_comparison", started.status().message()));
      return std::nullopt;
    }
    ABSL_RETURN_IF_ERROR(started.status());
    ABSL_ASSIGN_OR_RETURN(const v1::Job job,
                          WaitWithProgress(client, request.collection(), started->job().id()));
    ABSL_ASSIGN_OR_RETURN(v1::Report report, ReportOf(client, request.collection(), job));
    if (report.stored_set()) {
      std::cerr << Wrap(absl::StrCat("The labels are stored as set ", report.set().name(),
                                     ", which now gates promotions."));
    }
    ABSL_RETURN_IF_ERROR(saved.Add("report", report));
    return report;
  }

  // Also puts the version's number in the place of a label, which could move meanwhile.
  absl::StatusOr<SavedReplies> Measure(Client& client, std::string& version) const {
    ABSL_ASSIGN_OR_RETURN(const auto found,
                          client.Call(About<v1::DescribeVersionRequest>(version)));
    version = absl::StrCat(found.version().number());
    ABSL_ASSIGN_OR_RETURN(const auto diagnosis, client.Call(About<v1::DiagnoseRequest>(version)));
    ABSL_ASSIGN_OR_RETURN(const auto projection, client.Call(About<v1::ProjectRequest>(version)));
    auto pairs = About<v1::GetStatisticsRequest>(version);
    pairs.set_bins(kReportBins);
    ABSL_ASSIGN_OR_RETURN(const auto statistics, client.Call(pairs));
    SavedReplies saved;
    ABSL_RETURN_IF_ERROR(saved.Add("version", found.version()));
    ABSL_RETURN_IF_ERROR(saved.Add("diagnosis", diagnosis));
    ABSL_RETURN_IF_ERROR(saved.Add("projection", projection));
    ABSL_RETURN_IF_ERROR(saved.Add("statistics", statistics));
    return saved;
  }

  absl::Status AddRelevantPairs(Client& client, const std::string& version, const std::string& set,
                                SavedReplies& saved) const {
    auto pairs = About<v1::GetRelevantPairsRequest>(version);
    pairs.set_set(set);
    const auto relevant = client.Call(pairs);
    if (absl::IsFailedPrecondition(relevant.status())) return absl::OkStatus();  // It has none.
    return relevant.ok() ? saved.Add("relevant", *relevant) : relevant.status();
  }

  absl::StatusOr<std::string> Gather(Client& client) {
    ABSL_ASSIGN_OR_RETURN(const auto found, CollectionNamed(client, request.collection()));
    ABSL_ASSIGN_OR_RETURN(const auto listed, client.Call(About<v1::ListVersionsRequest>()));
    ABSL_ASSIGN_OR_RETURN(const auto history, client.Call(About<v1::ListLabelMovesRequest>()));
    if (versions.empty()) versions = UsualVersions(listed, found.live_version());
    std::vector<SavedReplies> measured;
    for (std::string& version : versions) {
      ABSL_ASSIGN_OR_RETURN(measured.emplace_back(), Measure(client, version));
    }

    SavedReplies saved;
    ABSL_ASSIGN_OR_RETURN(const std::optional<v1::Report> report, Compare(client, saved));
    std::vector<std::string> each;
    for (size_t i = 0; i < versions.size(); ++i) {
      if (report && !report->set().name().empty()) {
        ABSL_RETURN_IF_ERROR(
            AddRelevantPairs(client, versions[i], report->set().name(), measured[i]));
      }
      each.push_back(measured[i].ToString());
    }
    ABSL_RETURN_IF_ERROR(CheckSameCollection(client, request.collection(), found));
    saved.AddJson("measured", absl::StrCat("[", absl::StrJoin(each, ","), "]"));
    ABSL_RETURN_IF_ERROR(saved.Add("collection", found));
    ABSL_RETURN_IF_ERROR(saved.Add("listed", listed));
    ABSL_RETURN_IF_ERROR(saved.Add("history", history));
    ABSL_RETURN_IF_ERROR(saved.AddText("time", absl::FormatTime(absl::Now(), absl::UTCTimeZone())));
    return saved.ToString();
  }

  absl::Status Run(Session& session) {
    if (path.empty()) path = request.collection() + "-report.html";
    ABSL_ASSIGN_OR_RETURN(const auto file, PendingFile::Create(path, overwrite));
    ABSL_ASSIGN_OR_RETURN(const std::string replies, Gather(session.client));
    if (!(std::ofstream(file->temporary_path()) << ReportPage(replies) << std::flush)) {
      return absl::ErrnoToStatus(errno, path);
    }
    ABSL_RETURN_IF_ERROR(file->Sync());
    ABSL_RETURN_IF_ERROR(file->Publish());
    return session.Print(JsonLine().Add("file", path), absl::StrCat("Wrote ", path, "\n"));
  }
};

}  // namespace

void AddReportCommand(CommandLine& commands) {
  commands.Add<WriteReport>("report",
                            "Write the diagnosis and a comparison of versions as one HTML file",
                            {"docs", "docs --label-field topic -o docs.html",
                             "docs --version live --version 3 --overwrite"});
}

}  // namespace isotrope::cli
