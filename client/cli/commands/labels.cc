#include "client/cli/commands/labels.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/evidence.h"
#include "client/cli/commands/reports.h"

namespace isotrope::cli {
namespace {

void AddLabelName(CLI::App& app, auto& request) {
  AddArgument(app, "LABEL", *request.mutable_label(), "A name that starts with a letter");
}

struct Promote {
  v1::PromoteRequest request;

  explicit Promote(CLI::App& app) {
    AddCollection(app, request);
    AddVersionArgument(app, request);
    app.add_flag_callback(
        "--force", [this] { request.set_force(true); }, "Promote it even if the gate refuses");
    app.add_flag_callback(
        "--require-pass", [this] { request.set_require_pass(true); },
        "Refuse an inconclusive or unevaluated version too, as scripts should");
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
    request.set_caller(Caller());
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response),
                         absl::StrCat("Removed label ", request.label(), ".\n"));
  }
};

std::string DescribeGrounds(const v1::LabelMove& move) {
  if (move.rollback()) return "rollback";
  std::string grounds = absl::StrCat(ShortEnumName("Verdict", v1::Verdict_Name(move.verdict())),
                                     move.forced() ? ", forced" : "");
  for (const v1::Evidence& evidence : move.evidence()) {
    absl::StrAppend(&grounds, "; ", evidence.set(), ": ", DescribeEvidence(evidence));
  }
  return grounds;
}

struct History {
  v1::ListLabelMovesRequest request;

  explicit History(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    Table table({{"TIME"},
                 {"LABEL"},
                 {"FROM", Align::kRight},
                 {"TO", Align::kRight},
                 {"CALLER"},
                 {"GROUNDS"}});
    const auto number = [](uint32_t version) { return version == 0 ? "-" : absl::StrCat(version); };
    for (const v1::LabelMove& move : response.moves()) {
      table.Add({DescribeTime(move.time()), move.label(), number(move.previous_version()),
                 number(move.version()), move.caller(), DescribeGrounds(move)});
    }
    return session.PrintList(response.moves(), AsIs, table, "No label has moved.");
  }
};

}  // namespace

std::string Caller() {
  if (const char* name = std::getenv("ISOTROPE_CALLER")) return Printable(name);
  const passwd* user = getpwuid(getuid());
  return user == nullptr ? "" : Printable(user->pw_name);
}

absl::Status PrintMove(const Session& session, const std::string& collection,
                       const v1::LabelMove& move, uint64_t revision) {
  const uint32_t previous = move.previous_version();
  const bool moved = previous != move.version();
  return session.Print(
      JsonLine(move).Add("revision", revision),
      absl::StrCat(collection, ": ", move.label(), moved ? " is now" : " is already", " version ",
                   move.version(),
                   moved && previous != 0 ? absl::StrCat(" (was ", previous, ")") : "", ".\n",
                   moved ? DescribeGate(move) : ""));
}

void AddLabelCommands(CommandLine& commands) {
  commands.Add<Promote>("promote", "Serve a version, unless it fails on an evaluation set",
                        {"docs 2", "docs canary --require-pass", "docs 3 --force"});
  commands.Add<Rollback>("rollback", "Undo the last promotion", {"docs"});
  commands.Add<Label>("label", "Point a label at a version", {"docs canary 3"});
  commands.Add<Unlabel>("unlabel", "Remove a label", {"docs canary"});
  commands.Add<History>("history", "List the moves of labels, with their evidence", {"docs"});
}

}  // namespace isotrope::cli
