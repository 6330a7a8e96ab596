#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"

namespace isotrope::cli {
namespace {

void AddSetName(CLI::App& app, auto& request) {
  AddArgument(app, "NAME", *request.mutable_name(), "The reference set's name");
}

struct PutReference {
  v1::PutReferenceSetRequest request;
  RecordFile file;

  explicit PutReference(CLI::App& app) {
    AddCollection(app, request);
    AddSetName(app, request);
    AddArgument(app, "FILE", file.path, "Up to 16,384 vectors, in any format that load reads");
    AddFileOptions(app, file);
    AddEncoder(app, request);
  }

  absl::Status Run(Session& session) {
    if (request.name() == "corpus" || request.name() == "query") {
      return absl::InvalidArgumentError(
          absl::StrCat("--baseline ", request.name(), " is built in; choose another name"));
    }
    ABSL_RETURN_IF_ERROR(ReadVectors(file, *request.mutable_vectors()).status());
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(std::move(request)));
    const v1::ReferenceSet& set = response.reference_set();
    return session.Print(JsonLine(set).Add("revision", response.revision()),
                         absl::StrCat("Stored ", Counted(set.count(), "vector"),
                                      ". Use them with --baseline ", set.name(), "\n"));
  }
};

struct References {
  v1::ListReferenceSetsRequest request;

  explicit References(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    Table table({{"NAME"}, {"VECTORS", Align::kRight}});
    for (const v1::ReferenceSet& set : response.reference_sets()) {
      table.Add({set.name(), Grouped(set.count())});
    }
    return session.PrintList(response.reference_sets(), AsIs, table, "No reference sets.");
  }
};

struct DeleteReference {
  v1::DeleteReferenceSetRequest request;

  explicit DeleteReference(CLI::App& app) {
    AddCollection(app, request);
    AddSetName(app, request);
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response),
                         absl::StrCat("Deleted reference set ", request.name(), ".\n"));
  }
};

}  // namespace

void AddReferenceCommands(CommandLine& commands) {
  commands.Add<PutReference>("put-reference", "Store vectors under a name, for use as a baseline",
                             {"docs questions questions.npy"});
  commands.Add<References>("references", "List the reference sets", {"docs"});
  commands.Add<DeleteReference>("delete-reference", "Remove a reference set", {"docs questions"});
}

}  // namespace isotrope::cli
