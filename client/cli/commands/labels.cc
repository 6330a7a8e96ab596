#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"

namespace isotrope::cli {
namespace {

absl::Status MoveLabel(Session& session, const auto& request) {
  ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
  const v1::LabelMove& move = response.move();
  const uint32_t previous = move.previous_version();
  const bool moved = previous != move.version();
  return session.Print(
      JsonLine(move).Add("revision", response.revision()),
      absl::StrCat(request.collection(), ": ", move.label(), moved ? " is now" : " is already",
                   " version ", move.version(),
                   moved && previous != 0 ? absl::StrCat(" (was ", previous, ")") : "", ".\n"));
}

void AddLabelName(CLI::App& app, auto& request) {
  AddArgument(app, "LABEL", *request.mutable_label(), "A name that starts with a letter");
}

struct Promote {
  v1::PromoteRequest request;

  explicit Promote(CLI::App& app) {
    AddCollection(app, request);
    AddVersionArgument(app, request);
  }

  absl::Status Run(Session& session) const { return MoveLabel(session, request); }
};

struct Rollback {
  v1::RollbackRequest request;

  explicit Rollback(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const { return MoveLabel(session, request); }
};

struct Label {
  v1::SetLabelRequest request;

  explicit Label(CLI::App& app) {
    AddCollection(app, request);
    AddLabelName(app, request);
    AddVersionArgument(app, request);
  }

  absl::Status Run(Session& session) const { return MoveLabel(session, request); }
};

struct Unlabel {
  v1::DeleteLabelRequest request;

  explicit Unlabel(CLI::App& app) {
    AddCollection(app, request);
    AddLabelName(app, request);
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response),
                         absl::StrCat("Removed label ", request.label(), ".\n"));
  }
};

}  // namespace

void AddLabelCommands(CommandLine& commands) {
  commands.Add<Promote>("promote", "Serve a version: point the label `live` at it",
                        {"docs 2", "docs canary"});
  commands.Add<Rollback>("rollback", "Undo the last promotion", {"docs"});
  commands.Add<Label>("label", "Point a label at a version", {"docs canary 3"});
  commands.Add<Unlabel>("unlabel", "Remove a label", {"docs canary"});
}

}  // namespace isotrope::cli
