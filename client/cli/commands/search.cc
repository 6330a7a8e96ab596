#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"
#include "client/cpp/batches.h"

namespace isotrope::cli {
namespace {

constexpr size_t kTextWidth = 60;

std::string DescribeHits(const v1::SearchResult& result) {
  if (result.out_of_reach()) return DescribeOutOfReach(result.baseline());
  if (result.hits().empty()) {
    return result.has_min_z()
               ? absl::StrCat("No hits.\nNone reaches z = ", Fixed(result.min_z(), 2), ".\n")
               : "No hits.\n";
  }
  Table table({{"#", Align::kRight},
               {"ID"},
               {"Z", Align::kRight},
               {"COSINE", Align::kRight},
               {"RAW", Align::kRight},
               {"TEXT"}});
  for (uint64_t rank = 0; const v1::Hit& hit : result.hits()) {
    table.Add({Grouped(++rank), hit.id(), DescribeZ(hit.has_z(), hit.z()), Fixed(hit.cosine()),
               Fixed(hit.raw_cosine()), Printable(hit.text(), kTextWidth)});
  }
  return table.ToString();
}

std::string DescribeAnswer(const v1::Record& query, uint32_t version,
                           const v1::SearchResult& result) {
  const v1::Baseline& baseline = result.baseline();
  return absl::StrCat(
      "Query ", Printable(query.id()), query.text().empty() ? "" : ": ",
      Printable(query.text(), kTextWidth), "  (version ", version, ", ", BaselineName(baseline),
      " baseline ", Fixed(baseline.mean()), " ± ", Fixed(baseline.stddev()), ")\n",
      DescribeHits(result),
      result.reply_id().empty() ? "" : absl::StrCat("Reply ", result.reply_id(), "\n"));
}

struct SearchRecords {
  v1::SearchRequest request;
  std::string path;
  std::vector<std::string> ids;
  bool scores_only = false;

  explicit SearchRecords(CLI::App& app) {
    using Request = v1::SearchRequest;
    AddCollection(app, request);
    app.add_option("--queries", path, "Query vectors, as .npy or JSONL")->type_name("FILE");
    app.add_option("--id", ids, "Find this record's neighbours; may be repeated")
        ->type_name("ID")
        ->expected(1)
        ->take_all()
        ->allow_extra_args(false);
    AddField(app, "-k", request, &Request::set_k, "The most hits for each query; 10 by default")
        ->type_name("K");
    AddField(app, "--min-z", request, &Request::set_min_z,
             "Drop hits under Z standard deviations above the baseline's mean")
        ->type_name("Z");
    AddField(app, "--min-cosine", request, &Request::set_min_cosine, "Drop hits under this cosine")
        ->type_name("C");
    app.add_flag_callback(
        "--exact", [this] { request.set_exact(true); }, "Compare with every record");
    app.add_flag_callback(
        "--no-threshold", [this] { request.set_no_default_threshold(true); },
        "Ignore the collection's default threshold");
    AddVersionOption(app, request);
    AddBaseline(app, *request.mutable_baseline());
    AddEncoder(app, request);
    app.add_option("--key", *request.mutable_experiment_key(),
                   "The caller, by which an experiment chooses the version")
        ->type_name("KEY");
    app.add_flag("--scores-only", scores_only, "Do not fetch the hits' text and payload");
  }

  absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Record> queries, AddQueries());
    request.set_with_text(!scores_only);
    request.set_with_payload(!scores_only && session.json);
    ABSL_ASSIGN_OR_RETURN(const auto response, Search(session.client, std::move(request)));

    const auto omitted = scores_only ? JsonLine::Omitted{"text", "payload"} : JsonLine::Omitted{};
    for (int i = 0; const v1::SearchResult& result : response.results()) {
      const v1::Record& query = queries[i++];
      ABSL_RETURN_IF_ERROR(session.json
                               ? session.Print(JsonLine()
                                                   .Add("query", query.id())
                                                   .Add("version", response.version())
                                                   .Merge(result, omitted),
                                               "")
                               : Session::Write((i > 1 ? "\n" : "") +
                                                DescribeAnswer(query, response.version(), result)));
    }
    return absl::OkStatus();
  }

  // Returns each query's id and text.
  absl::StatusOr<std::vector<v1::Record>> AddQueries() {
    if (path.empty() == ids.empty()) {
      return absl::InvalidArgumentError("search takes either --queries FILE or --id ID");
    }
    if (ids.empty()) return ReadQueries(path, *request.mutable_queries());
    std::vector<v1::Record> queries;
    for (const std::string& id : ids) {
      request.add_queries()->set_id(id);
      queries.emplace_back().set_id(id);
    }
    return queries;
  }
};

}  // namespace

void AddSearchCommand(CommandLine& commands) {
  commands.Add<SearchRecords>("search", "Find the records nearest to each query",
                              {"docs --queries queries.npy -k 5 --min-z 4", "docs --id a17",
                               "docs --queries queries.jsonl --version 1 --exact --json"});
}

}  // namespace isotrope::cli
