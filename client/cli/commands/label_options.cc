#include "client/cli/commands/label_options.h"

#include <utility>

#include "CLI/CLI.hpp"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/files/delimited.h"
#include "client/cli/files/label_files.h"
#include "client/cli/files/record_file.h"

namespace isotrope::cli {

LabelOptions::LabelOptions(CLI::App& app) {
  const auto add = [&](const char* name, const char* type, std::string& value, const char* help) {
    return app.add_option(name, value, help)->type_name(type)->group("LABELS");
  };
  add("--label-field", "FIELD", *fields_.mutable_label_field(),
      "Equal values of this payload field mean relevant. Without --queries, records are the "
      "queries");
  auto* queries =
      add("--queries", "FILE", queries_, "Query vectors, in any format that load reads");
  auto* records = add("--query-records", "FILE", query_records_,
                      "JSONL with the id, text and label of each row of a bare matrix");
  records->needs(queries);
  add("--query-ids", "FILE", query_ids_, "The id of each row of a bare matrix, one on each line")
      ->needs(queries)
      ->excludes(records);
  add("--qrels", "FILE", qrels_, "Graded judgements, in TREC's or BEIR's form")->needs(queries);
  add("--id-field", "FIELD", *fields_.mutable_id_field(),
      "Judgements name this payload field, such as doc_id, instead of record ids");
  add("--no-answer-label", "LABEL", *fields_.mutable_no_answer_label(),
      "Queries with this label have no answer");
  add("--unanswerable", "FILE", unanswerable_, "Query vectors that have no answer");
  add("--pairs", "FILE", pairs_, "Two record ids and a similarity on each line");
  AddField(app, "--sample", fields_, &v1::EvaluationSet::set_sample,
           "How many records serve as queries; 4,096 by default")
      ->type_name("N")
      ->group("LABELS");
  AddField(app, "--gate-loss", fields_, &v1::EvaluationSet::set_max_loss,
           "The loss that a promotion may cost on this set; 0.01 by default")
      ->type_name("LOSS")
      ->group("LABELS");
  add("--encoder", "NAME", encoder_, "The query vectors' encoder");
}

bool LabelOptions::given() const {
  return fields_.ByteSizeLong() > 0 || !queries_.empty() || !unanswerable_.empty() ||
         !pairs_.empty();
}

absl::Status LabelOptions::ReadQueryVectors(v1::EvaluationSet& set) const {
  std::vector<Line> ids;
  if (!query_ids_.empty()) {
    ABSL_ASSIGN_OR_RETURN(ids, ReadLines(query_ids_));
  }
  ABSL_RETURN_IF_ERROR(ForEachRow({.path = queries_, .side_path = query_records_}, [&](Row& row) {
    if (!ids.empty() && !row.id_is_made_up) {
      return row.source.Error("this query has an id already, so --query-ids does not apply");
    }
    if (row.id_is_made_up && ids.empty() && !qrels_.empty()) {
      return row.source.Error(
          "this query has no id, and row numbers are never matched with the ids in --qrels; "
          "give --query-ids or --query-records");
    }
    *set.add_queries() = std::move(row.record);
    return absl::OkStatus();
  }));
  if (!ids.empty() && std::ssize(ids) != set.queries_size()) {
    return absl::InvalidArgumentError(absl::StrCat(query_ids_, " has ", ids.size(), " ids, but ",
                                                   queries_, " has ", set.queries_size(), " rows"));
  }
  for (int i = 0; const Line& id : ids) {
    set.mutable_queries(i++)->set_id(absl::StripAsciiWhitespace(id.cells[0]));
  }
  return absl::OkStatus();
}

absl::Status LabelOptions::Read(v1::EvaluationSet& set) const {
  set.MergeFrom(fields_);
  set.set_encoder(encoder_);
  absl::Status status;
  if (!queries_.empty()) status.Update(ReadQueryVectors(set));
  if (!qrels_.empty()) status.Update(ReadQrels(qrels_, set));
  if (!pairs_.empty()) status.Update(ReadPairs(pairs_, set));
  if (!status.ok() || unanswerable_.empty()) return status;
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Record> records, ReadRecords(unanswerable_));
  set.mutable_unanswerable()->Assign(records.begin(), records.end());
  return absl::OkStatus();
}

void AddMeasure(CLI::App& app, v1::Measure& measure) {
  const std::string names = "ndcg, recall, precision, mrr, map, top1 or spearman";
  const auto choose = [&measure, names](const std::string& name) {
    v1::Metric metric{};
    if (!v1::Metric_Parse("METRIC_" + absl::AsciiStrToUpper(name), &metric)) {
      throw CLI::ValidationError("--metric", absl::StrCat(name, " is not one of ", names));
    }
    measure.set_metric(metric);
  };
  app.add_option_function<std::string>("--metric", choose, "What to judge by: " + names)
      ->type_name("NAME");
  AddField(app, "-k", measure, &v1::Measure::set_k, "How many hits count; 10 by default")
      ->type_name("K");
}

StudyOptions::StudyOptions(CLI::App& app, v1::Study& study) : labels_(app) {
  app.add_option("--set", *study.mutable_set(),
                 "The stored set to use, or the name to store the given labels under")
      ->type_name("NAME");
  AddMeasure(app, *study.mutable_measure());
  AddField(app, "--confidence", study, &v1::Study::set_confidence, "Of intervals; 0.95 by default")
      ->type_name("C");
}

}  // namespace isotrope::cli
