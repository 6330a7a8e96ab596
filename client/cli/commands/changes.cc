#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/scope_options.h"
#include "client/cli/files/record_file.h"

namespace isotrope::cli {
namespace {

struct Delete {
  v1::DeleteRequest request;

  explicit Delete(CLI::App& app) {
    AddCollection(app, request);
    AddIds(app, request);
    AddScope(app, request);
    app.add_flag_callback(
        "--all", [this] { request.set_all(true); }, "Remove every record, or all of the tenant's");
  }

  absl::Status Run(Session& session) const {
    if (request.ids().empty() && !request.has_filter() && !request.all()) {
      return absl::InvalidArgumentError("delete takes ids, --filter JSON or --all");
    }
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response),
                         absl::StrCat("Deleted ", Counted(response.deleted(), "record"), ".\n"));
  }
};

struct Replace {
  v1::ReplaceRequest request;
  RecordFile file;

  explicit Replace(CLI::App& app) {
    AddCollection(app, request);
    AddArgument(app, "FILE", file.path, "The new records, with ids and payloads");
    AddScope(app, request);
    app.get_option("--filter")->required();
    AddEncoder(app, request);
    AddFileOptions(app, file);
  }

  absl::Status Run(Session& session) {
    ABSL_RETURN_IF_ERROR(ForEachRow(file, [&](Row& row) {
      if (row.id_is_made_up)
        return row.source.Error("this record has no id, and a made-up one could overwrite another");
      *request.add_records() = std::move(row.record);
      return absl::OkStatus();
    }));
    ABSL_ASSIGN_OR_RETURN(const auto done, session.client.Call(std::move(request)));
    return session.Print(JsonLine(done),
                         absl::StrCat(Grouped(done.inserted()), " new, ", Grouped(done.replaced()),
                                      " replaced, ", Grouped(done.unchanged()), " unchanged and ",
                                      Grouped(done.deleted()), " deleted.\n"));
  }
};

struct UpdatePayload {
  v1::UpdatePayloadRequest request;

  explicit UpdatePayload(CLI::App& app) {
    AddCollection(app, request);
    AddArgument(app, "PAYLOAD", *request.mutable_payload(),
                "A JSON object to merge in; null removes a field");
    AddIds(app, request);
    AddScope(app, request);
    app.add_flag_callback(
        "--overwrite", [this] { request.set_overwrite(true); }, "Replace each payload instead");
  }

  absl::Status Run(Session& session) const {
    if (request.ids().empty() && !request.has_filter())
      return absl::InvalidArgumentError("update takes ids or --filter JSON");
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response),
                         absl::StrCat("Updated ", Counted(response.updated(), "record"), ".\n"));
  }
};

}  // namespace

void AddChangeCommands(CommandLine& commands) {
  commands.Add<Delete>("delete", "Remove records by id or by filter",
                       {"docs a17 a18", R"(docs --filter '{"doc": "faq"}')"});
  commands.Add<Replace>("replace", "Swap the records that match a filter for a file's, in one step",
                        {R"(docs chunks.jsonl --filter '{"doc": "faq"}')"});
  commands.Add<UpdatePayload>("update", "Change records' payloads",
                              {R"(docs '{"draft": false}' a17 a18)"});
}

}  // namespace isotrope::cli
