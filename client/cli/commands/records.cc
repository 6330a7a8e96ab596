#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/same_collection.h"
#include "client/cli/commands/scope_options.h"
#include "client/cli/files/record_file.h"
#include "client/cpp/batches.h"

namespace isotrope::cli {
namespace {

using Records = google::protobuf::RepeatedPtrField<v1::Record>;

constexpr size_t kCellWidth = 60;
constexpr int kMostIds = 1 << 20;
constexpr int kShownCoordinates = 4;

CLI::Option* AddIds(CLI::App& app, auto& request) {
  const auto assign = [&request](const std::vector<std::string>& ids) {
    request.mutable_ids()->Assign(ids.begin(), ids.end());
  };
  // One value of many words. Given many values, CLI11 would read the id "[a,b]" as a and b.
  return app.add_option_function<std::vector<std::string>>("ID", assign, "One or more record ids")
      ->expected(1)
      ->type_size(1, kMostIds)
      ->allow_extra_args(false);
}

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

void AddRecordCommands(CommandLine& commands) {
  commands.Add<GetRecords>("get", "Show records by id",
                           {"docs a17 a18", "docs a17 --vectors --json"});
  commands.Add<Scroll>("scroll", "List records in order of id",
                       {"docs --after a17 --limit 5", "docs --all --vectors --json"});
  commands.Add<Count>("count", "Count a collection's records", {"docs"});
  commands.Add<Delete>("delete", "Remove records by id or by filter",
                       {"docs a17 a18", R"(docs --filter '{"doc": "faq"}')"});
  commands.Add<Replace>("replace", "Swap the records that match a filter for a file's, in one step",
                        {R"(docs chunks.jsonl --filter '{"doc": "faq"}')"});
  commands.Add<UpdatePayload>("update", "Change records' payloads",
                              {R"(docs '{"draft": false}' a17 a18)"});
}

}  // namespace isotrope::cli
