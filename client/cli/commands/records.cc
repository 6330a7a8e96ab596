#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/same_collection.h"
#include "client/cli/commands/scope_options.h"
#include "client/cpp/batches.h"

namespace isotrope::cli {
namespace {

using Records = google::protobuf::RepeatedPtrField<v1::Record>;

constexpr size_t kCellWidth = 60;
constexpr int kShownCoordinates = 4;

void AddVectorsFlag(CLI::App& app, auto& request) {
  app.add_flag_callback(
      "--vectors", [&request] { request.set_with_vector(true); },
      "Include vectors, which --json gives in full");
}

std::string Abridge(const google::protobuf::RepeatedField<float>& vector) {
  std::string text;
  for (int i = 0; i < std::min(vector.size(), kShownCoordinates); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : " ", Fixed(vector[i]));
  }
  return vector.size() > kShownCoordinates ? text + " …" : text;
}

absl::Status PrintRecords(const Session& session, const Records& records) {
  Table table({{"ID"}, {"TEXT"}, {"PAYLOAD"}, {"VECTOR"}});
  for (const v1::Record& record : records) {
    table.Add({record.id(), Printable(record.text(), kCellWidth),
               Printable(record.payload(), kCellWidth), Abridge(record.vector())});
  }
  const auto to_json = [](const v1::Record& record) {
    return record.vector().empty() ? JsonLine(record, {"vector"}) : JsonLine(record);
  };
  return session.PrintList(records, to_json, table, "No records.");
}

struct GetRecords {
  v1::GetRequest request;

  explicit GetRecords(CLI::App& app) {
    AddCollection(app, request);
    AddIds(app, request)->required();
    AddTenant(app, request);
    AddPayloadFields(app, request);
    AddVectorsFlag(app, request);
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, Get(session.client, request));
    if (!response.records().empty()) {
      ABSL_RETURN_IF_ERROR(PrintRecords(session, response.records()));
    }
    if (response.missing_ids().empty()) return absl::OkStatus();
    return absl::NotFoundError(absl::StrCat(request.collection(), " has no record \"",
                                            absl::StrJoin(response.missing_ids(), "\" or \""),
                                            "\""));
  }
};

struct Scroll {
  v1::ScrollRequest request;
  uint64_t limit = 20;
  bool all = false;

  explicit Scroll(CLI::App& app) {
    AddCollection(app, request);
    app.add_option("--after", *request.mutable_after_id(), "Start after this id")->type_name("ID");
    app.add_option("--limit", limit, "The most records to list; 20 by default")->type_name("N");
    app.add_flag("--all", all, "List every record");
    AddScope(app, request);
    AddPayloadFields(app, request);
    AddVectorsFlag(app, request);
  }

  absl::Status Run(Session& session) {
    constexpr uint64_t kPageSize = 1000;
    const std::string& name = request.collection();
    ABSL_ASSIGN_OR_RETURN(const v1::Collection first, CollectionNamed(session.client, name));
    // JSON is printed a page at a time, but a table needs every row to align its columns.
    Records held;
    for (uint64_t left = all ? UINT64_MAX : limit; left > 0;) {
      request.set_limit(std::min(left, kPageSize));
      ABSL_ASSIGN_OR_RETURN(const auto page, session.client.Call(request));
      ABSL_RETURN_IF_ERROR(CheckSameCollection(session.client, name, first));
      held.MergeFrom(page.records());
      if (session.json) {
        ABSL_RETURN_IF_ERROR(PrintRecords(session, std::exchange(held, {})));
      }
      request.set_after_id(page.next_after_id());
      left = page.next_after_id().empty() ? 0 : left - page.records().size();
    }
    ABSL_RETURN_IF_ERROR(PrintRecords(session, held));
    if (session.json || request.after_id().empty()) return absl::OkStatus();
    return Session::Write(absl::StrCat("\nThere are more: use --all, or --after ",
                                       Printable(request.after_id()), "\n"));
  }
};

struct Count {
  v1::CountRequest request;

  explicit Count(CLI::App& app) {
    AddCollection(app, request);
    AddScope(app, request);
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response), absl::StrCat(response.count(), "\n"));
  }
};

}  // namespace

void AddRecordCommands(CommandLine& commands) {
  commands.Add<GetRecords>("get", "Show records by id",
                           {"docs a17 a18", "docs a17 --vectors --json"});
  commands.Add<Scroll>("scroll", "List records in order of id",
                       {"docs --after a17 --limit 5", "docs --all --vectors --json"});
  commands.Add<Count>("count", "Count a collection's records", {"docs"});
}

}  // namespace isotrope::cli
