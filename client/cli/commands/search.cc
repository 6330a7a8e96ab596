#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/hits.h"
#include "client/cli/commands/scope_options.h"
#include "client/cpp/batches.h"

namespace isotrope::cli {
namespace {

// Where a command's queries come from.
class QuerySources {
 public:
  explicit QuerySources(CLI::App& app) {
    auto* file =
        app.add_option("--queries", file_.path, "Query vectors, in any format that load reads")
            ->type_name("FILE");
    app.add_option("--id", ids_, "Find this record's neighbours; may be repeated")
        ->type_name("ID")
        ->expected(1)
        ->take_all()
        ->allow_extra_args(false)
        ->excludes(file);
    AddFileOptions(app, file_);
  }

  bool empty() const { return file_.path.empty() && ids_.empty(); }

  // Returns each query's id and text.
  absl::StatusOr<std::vector<v1::Record>> Read(
      google::protobuf::RepeatedPtrField<v1::Query>& queries, bool text_only = false) {
    file_.allow_text_only = text_only;
    if (!file_.path.empty()) return ReadQueries(file_, queries);
    std::vector<v1::Record> described;
    for (const std::string& id : ids_) {
      queries.Add()->set_id(id);
      described.emplace_back().set_id(id);
    }
    return described;
  }

 private:
  RecordFile file_;
  std::vector<std::string> ids_;
};

template <class Request>
void AddSearchOptions(CLI::App& app, Request& request, bool& scores_only) {
  AddCollection(app, request);
  AddField(app, "--min-z", request, &Request::set_min_z,
           "Drop hits under Z standard deviations above the baseline's mean")
      ->type_name("Z");
  AddField(app, "--min-cosine", request, &Request::set_min_cosine, "Drop hits under this cosine")
      ->type_name("C");
  AddScope(app, request);
  AddVersionOption(app, request);
  AddBaseline(app, *request.mutable_baseline());
  AddEncoder(app, request);
  AddPayloadFields(app, request);
  app.add_flag("--scores-only", scores_only, "Do not fetch the hits' text and payload");
}

struct SearchRecords {
  v1::SearchRequest request;
  QuerySources sources;
  std::string text;
  std::string by = "vector";
  bool scores_only = false;

  explicit SearchRecords(CLI::App& app) : sources(app) {
    using Request = v1::SearchRequest;
    auto* words = app.add_option("--text", text,
                                 "Rank by these words: alone, or fused with each query's vector")
                      ->type_name("WORDS");
    app.add_option("--by", by, "What to take from each row of --queries: vector, text or both")
        ->check(CLI::IsMember({"vector", "text", "both"}))
        ->type_name("WHAT")
        ->needs("--queries")
        ->excludes(words);
    AddField(app, "-k", request, &Request::set_k, "The most hits for each query; 10 by default")
        ->type_name("K");
    AddSearchOptions(app, request, scores_only);
    AddField(app, "--min-probability", request, &Request::set_min_probability,
             "Drop hits less likely to be relevant; needs a calibrated version")
        ->type_name("P");
    app.add_flag_callback(
        "--no-threshold", [this] { request.set_no_default_threshold(true); },
        "Ignore the collection's default threshold");
    app.add_flag_callback(
        "--exact", [this] { request.set_exact(true); }, "Compare with every record");
    app.add_flag_callback(
        "--allow-partial", [this] { request.set_allow_partial(true); },
        "In a cluster, answer without the shards that are down");
    app.add_option("--group-by", *request.mutable_grouping()->mutable_field(),
                   "Return the best k values of this payload field")
        ->type_name("FIELD");
    AddField(app, "--per-group", *request.mutable_grouping(), &v1::Grouping::set_hits_per_group,
             "The hits in each group; 1 by default")
        ->type_name("N");
    AddField(app, "--diversity", request, &Request::set_diversity,
             "From 0 to 1: avoid hits that are like earlier ones")
        ->type_name("D");
    AddField(app, "--text-weight", *request.mutable_fusion(), &v1::Fusion::set_text_weight,
             "The text ranking's weight in fusion; 0.5 by default")
        ->type_name("W");
    app.add_flag_callback(
        "--text-skips-threshold",
        [this] { request.mutable_fusion()->set_text_skips_threshold(true); },
        "Keep hits that match the text, whatever their z");
    AddField(app, "--candidates", request, &Request::set_candidates,
             "How deep rankings go before fusion or diversity")
        ->type_name("N");
    app.add_option("--key", *request.mutable_experiment_key(),
                   "The caller, by which an experiment chooses the version")
        ->type_name("KEY");
  }

  absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Record> queries, AddQueries());
    request.set_with_text(!scores_only);
    request.set_with_payload(!scores_only && session.json);
    ABSL_ASSIGN_OR_RETURN(const auto response, Search(session.client, std::move(request)));
    const auto& missing = response.missing_shards();
    if (!missing.empty() && !session.json) {
      std::cerr << "Warning: these hits leave out " << (missing.size() == 1 ? "shard " : "shards ")
                << absl::StrJoin(missing, ", ") << ", which could not be reached.\n";
    }
    for (int i = 0; i < response.results_size(); ++i) {
      if (i > 0 && !session.json) {
        ABSL_RETURN_IF_ERROR(Session::Write("\n"));
      }
      ABSL_RETURN_IF_ERROR(PrintHits(session, queries[i], response.version(), response.results(i),
                                     scores_only, missing));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<v1::Record>> AddQueries() {
    if (sources.empty() && text.empty()) {
      return absl::InvalidArgumentError("search takes --queries FILE, --id ID or --text WORDS");
    }
    ABSL_ASSIGN_OR_RETURN(std::vector<v1::Record> queries,
                          sources.Read(*request.mutable_queries(), by == "text"));
    if (queries.empty()) {
      queries.emplace_back().set_id("0");
      request.add_queries();
    }
    for (int i = 0; v1::Record& described : queries) {
      v1::Query& query = *request.mutable_queries(i++);
      if (!text.empty()) described.set_text(text);
      if (text.empty() && by == "vector") continue;
      if (described.text().empty()) {
        return absl::InvalidArgumentError(
            absl::StrCat("query ", described.id(), " has no text for --by ", by));
      }
      query.set_text(described.text());
      if (by == "text") query.clear_source();
    }
    return queries;
  }
};

struct SearchAbove {
  v1::SearchAboveRequest request;
  QuerySources sources;
  bool scores_only = false;

  explicit SearchAbove(CLI::App& app) : sources(app) {
    AddSearchOptions(app, request, scores_only);
  }

  absl::Status Run(Session& session) {
    if (sources.empty()) return absl::InvalidArgumentError("above takes --queries FILE or --id ID");
    google::protobuf::RepeatedPtrField<v1::Query> queries;
    ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Record> described, sources.Read(queries));
    request.set_with_text(!scores_only);
    request.set_with_payload(!scores_only && session.json);
    for (int i = 0; i < queries.size(); ++i) {
      *request.mutable_query() = queries[i];
      v1::SearchAboveResponse all;
      do {
        ABSL_ASSIGN_OR_RETURN(const auto page, session.client.Call(request));
        all.MergeFrom(page);
        request.set_page(page.next_page());
      } while (!request.page().empty());
      ABSL_RETURN_IF_ERROR(
          PrintHits(session, described[i], all.version(), all.result(), scores_only));
    }
    return absl::OkStatus();
  }
};

}  // namespace

void AddSearchCommand(CommandLine& commands) {
  commands.Add<SearchRecords>(
      "search", "Find the records nearest to each query",
      {"docs --queries queries.npy -k 5 --min-z 4", "docs --id a17 --group-by doc --per-group 2",
       R"(docs --text 'connection reset' --filter '{"year": {"$gte": 2020}}')",
       "docs --queries queries.jsonl --by both --json"});
  commands.Add<SearchAbove>("above", "List every record above a threshold",
                            {"docs --id a17 --min-z 5"});
}

}  // namespace isotrope::cli
