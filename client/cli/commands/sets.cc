#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/evidence.h"
#include "client/cli/commands/label_options.h"

namespace isotrope::cli {
namespace {

struct PutSet {
  v1::PutEvaluationSetRequest request;
  LabelOptions labels;

  explicit PutSet(CLI::App& app) : labels(app) {
    AddCollection(app, request);
    AddArgument(app, "NAME", *request.mutable_name(), "The set's name");
    AddMeasure(app, *request.mutable_labels()->mutable_measure());
  }

  absl::Status Run(Session& session) {
    ABSL_RETURN_IF_ERROR(labels.Read(*request.mutable_labels()));
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(std::move(request)));
    return session.Print(JsonLine(response.set()).Add("revision", response.revision()),
                         DescribeSet(response.set()));
  }
};

struct Sets {
  v1::ListEvaluationSetsRequest request;

  explicit Sets(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    Table table({{"NAME"},
                 {"QUERIES", Align::kRight},
                 {"UNANSWERABLE", Align::kRight},
                 {"PAIRS", Align::kRight},
                 {"GATE"},
                 {"LOSS ALLOWED", Align::kRight}});
    for (const v1::SetSummary& set : response.sets()) {
      table.Add({set.name(), Grouped(set.queries()), Grouped(set.unanswerable()),
                 Grouped(set.pairs()), MeasureName(set.measure()), Rounded(set.max_loss())});
    }
    return session.PrintList(response.sets(), AsIs, table, "No evaluation sets.");
  }
};

struct DeleteSet {
  v1::DeleteEvaluationSetRequest request;

  explicit DeleteSet(CLI::App& app) {
    AddCollection(app, request);
    AddArgument(app, "NAME", *request.mutable_name(), "The set's name");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response), absl::StrCat("Deleted set ", request.name(), ".\n"));
  }
};

}  // namespace

void AddSetCommands(CommandLine& commands) {
  commands.Add<PutSet>("put-set", "Store labelled queries, which then gate promotions",
                       {"docs dev --queries q.npy --query-ids ids.txt --qrels qrels.txt",
                        "docs sts --pairs pairs.tsv"});
  commands.Add<Sets>("sets", "List the evaluation sets", {"docs"});
  commands.Add<DeleteSet>("delete-set", "Remove an evaluation set", {"docs dev"});
}

}  // namespace isotrope::cli
