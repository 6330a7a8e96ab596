#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"

namespace isotrope::cli {
namespace {

void AddAlias(CLI::App& app, auto& request) {
  AddArgument(app, "ALIAS", *request.mutable_alias(), "The alias's name");
}

template <class Request>
struct MoveAlias {
  Request request;

  explicit MoveAlias(CLI::App& app) {
    AddAlias(app, request);
    if constexpr (requires { request.collection(); }) AddCollection(app, request);
    app.add_option("--reason", *request.mutable_reason(), "Why, for the history")
        ->type_name("TEXT");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(
        JsonLine(response.alias()),
        absl::StrCat(request.alias(), " points at ", response.alias().collection(), ".\n"));
  }
};

struct DeleteAlias {
  v1::DeleteAliasRequest request;

  explicit DeleteAlias(CLI::App& app) { AddAlias(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_RETURN_IF_ERROR(session.client.Call(request).status());
    return session.Print(JsonLine(request), absl::StrCat("Deleted alias ", request.alias(), ".\n"));
  }
};

struct ListAliases {
  explicit ListAliases(CLI::App& /*app*/) {}

  static absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(v1::ListAliasesRequest()));
    Table table({{"ALIAS"}, {"COLLECTION"}, {"SINCE"}, {"REASON"}});
    for (const v1::Alias& alias : response.aliases()) {
      if (alias.moves().empty() || alias.moves().rbegin()->to_collection() != alias.collection()) {
        table.Add({alias.name(), alias.collection(), "", ""});  // This key may not see its moves.
        continue;
      }
      for (auto move = alias.moves().rbegin(); move != alias.moves().rend(); ++move) {
        table.Add({move == alias.moves().rbegin() ? alias.name() : "  before",
                   move->to_collection(), DescribeTime(move->time()),
                   absl::StrCat(move->rollback() ? "(rollback) " : "", move->reason())});
      }
    }
    return session.PrintList(response.aliases(), AsIs, table,
                             "No aliases. `isotrope alias ALIAS COLLECTION` makes one.");
  }
};

}  // namespace

void AddAliasCommands(CommandLine& commands) {
  commands.Add<MoveAlias<v1::SetAliasRequest>>("alias",
                                               "Point a second name at a collection, or move it",
                                               {"docs docs-2027 --reason 'new encoder'"});
  commands.Add<MoveAlias<v1::RollbackAliasRequest>>("rollback-alias", "Undo an alias's last move",
                                                    {"docs"});
  commands.Add<ListAliases>("aliases", "List the aliases with their histories", {"--json"});
  commands.Add<DeleteAlias>("delete-alias", "Remove an alias, and keep its collection", {"docs"});
}

}  // namespace isotrope::cli
