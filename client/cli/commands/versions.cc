#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"
#include "client/cpp/batches.h"

namespace isotrope::cli {
namespace {

struct Versions {
  v1::ListVersionsRequest request;

  explicit Versions(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    Table table({{"VERSION", Align::kRight}, {"LABELS"}, {"SEARCH"}, {"SPEC"}});
    for (const v1::Version& version : response.versions()) {
      table.Add({absl::StrCat(version.number()), absl::StrJoin(version.labels(), ", "),
                 DescribePlan(version), version.spec()});
    }
    return session.PrintList(response.versions(), VersionJson, table, "No versions.");
  }
};

// A command that takes a collection and a version, and nothing else.
template <class Request>
struct OnVersion {
  Request request;

  explicit OnVersion(CLI::App& app) {
    AddCollection(app, request);
    AddVersionArgument(app, request);
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return Print(session, response);
  }

  static absl::Status Print(Session& session, const v1::DescribeVersionResponse& response) {
    return session.Print(VersionJson(response.version()), DescribeVersion(response.version()));
  }

  static absl::Status Print(Session& session, const v1::UnloadVersionResponse& response) {
    return session.Print(VersionJson(response.version()),
                         absl::StrCat("Unloaded version ", response.version().number(), ".\n"));
  }

  static absl::Status Print(Session& session, const v1::LoadVersionResponse& response) {
    return session.Print(VersionJson(response.version()),
                         absl::StrCat("Loaded version ", response.version().number(), " (",
                                      DescribePlan(response.version()), ").\n"));
  }

  absl::Status Print(Session& session, const v1::DeleteVersionResponse& response) const {
    return session.Print(JsonLine(response),
                         absl::StrCat("Deleted version ", request.version(), ".\n"));
  }
};

struct ApplyVersion {
  v1::ApplyRequest request;
  RecordFile file;

  explicit ApplyVersion(CLI::App& app) {
    AddCollection(app, request);
    AddArgument(app, "FILE", file.path, "Vectors, in any format that load reads");
    AddFileOptions(app, file);
    AddVersionOption(app, request);
    app.add_flag_callback(
        "--as-queries", [this] { request.set_as_queries(true); },
        "Transform them as queries, not as records");
    AddEncoder(app, request);
  }

  absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(auto records, ReadVectors(file, *request.mutable_vectors()));
    ABSL_ASSIGN_OR_RETURN(auto response, Apply(session.client, std::move(request)));
    for (int i = 0; v1::Record& record : records) {
      record.mutable_vector()->Swap(response.mutable_vectors(i++)->mutable_values());
      // Vectors are for programs, so they are JSON even without --json.
      const auto line = JsonLine(record, {"text", "payload"}).Add("version", response.version());
      ABSL_RETURN_IF_ERROR(Session::Write(line.ToString() + '\n'));
    }
    return absl::OkStatus();
  }
};

}  // namespace

void AddVersionCommands(CommandLine& commands) {
  commands.Add<Versions>("versions", "List the versions", {"docs"});
  commands.Add<OnVersion<v1::DescribeVersionRequest>>(
      "show-version", "Show a version with its fit report", {"docs live"});
  commands.Add<ApplyVersion>("apply", "Transform a file of vectors, and print them as JSONL",
                             {"docs vectors.npy --version 2 > whitened.jsonl"});
  commands.Add<OnVersion<v1::UnloadVersionRequest>>(
      "unload", "Free a version's index, and keep its matrix", {"docs 2"});
  commands.Add<OnVersion<v1::LoadVersionRequest>>(
      "load-version", "Build an unloaded version's index again", {"docs 2"});
  commands.Add<OnVersion<v1::DeleteVersionRequest>>(
      "delete-version", "Remove a version that has no label", {"docs 2"});
}

}  // namespace isotrope::cli
