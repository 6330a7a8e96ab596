#include "client/cli/commands/arguments.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace isotrope::cli {

void AddBaseline(CLI::App& app, v1::BaselineChoice& baseline) {
  const auto choose = [&baseline](const std::string& name) {
    if (name == "corpus") {
      baseline.set_kind(v1::BASELINE_KIND_CORPUS);
    } else if (name == "query") {
      baseline.set_kind(v1::BASELINE_KIND_QUERY);
    } else {
      baseline.set_reference_set(name);
    }
  };
  app.add_option_function<std::string>(
         "--baseline", choose, "What z is measured against: corpus, query, or a reference set")
      ->type_name("NAME");
}

void AddSampling(CLI::App& app, v1::Sampling& sampling) {
  AddField(app, "--sample", sampling, &v1::Sampling::set_records,
           "Measure the pairs of N random records; 4,096 by default")
      ->type_name("N");
  AddField(app, "--seed", sampling, &v1::Sampling::set_seed, "Draw other records")->type_name("N");
  app.add_option("--skip-same", *sampling.mutable_skip_same_field(),
                 "Skip pairs whose payloads agree in this field")
      ->type_name("FIELD");
}

void AddFileOptions(CLI::App& app, RecordFile& file) {
  const std::string group = "FILE OPTIONS";
  app.add_option("--format", file.format, "Read the file as if it had this extension")
      ->type_name("EXT")
      ->group(group);
  const auto add = [&](const std::string& flag, std::optional<std::string>& name,
                       const std::string& help) {
    app.add_option_function<std::string>(
           flag, [&name](const std::string& given) { name = given; }, help)
        ->type_name("NAME")
        ->group(group);
  };
  add("--id-field", file.fields.id, "The field or column with the id; '' for none");
  add("--vector-field", file.fields.vector,
      "The one with the vector, or FIRST:LAST for a column for each dimension");
  add("--text-field", file.fields.text, "The one with the text; '' for none");
  add("--payload-field", file.fields.payload, "An object whose members join the payload");
  app.add_option("--skip-field", file.fields.skipped, "One to leave out; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->group(group);
}

BaselineQuery::BaselineQuery(CLI::App& app) {
  auto* file = app.add_option("--query", path_, "Measure this one vector against the records");
  app.add_option("--id", id_, "Measure this record against the others")
      ->type_name("ID")
      ->excludes(file->type_name("FILE"));
}

absl::Status BaselineQuery::Read(v1::Query& query) const {
  if (path_.empty()) {
    query.set_id(id_);
    return absl::OkStatus();
  }
  google::protobuf::RepeatedPtrField<v1::Query> queries;
  ABSL_RETURN_IF_ERROR(ReadQueries(path_, queries).status());
  if (queries.size() != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(path_, ": --query takes one vector, but this file has ", queries.size()));
  }
  query = queries[0];
  return absl::OkStatus();
}

absl::StatusOr<std::vector<v1::Record>> ReadVectors(
    const RecordFile& file, google::protobuf::RepeatedPtrField<v1::Vector>& vectors) {
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Record> records, ReadRecords(file));
  for (v1::Record& record : records) vectors.Add()->mutable_values()->Swap(record.mutable_vector());
  return records;
}

absl::StatusOr<std::vector<v1::Record>> ReadQueries(
    const std::string& path, google::protobuf::RepeatedPtrField<v1::Query>& queries) {
  return ReadQueries(RecordFile{.path = path}, queries);
}

absl::StatusOr<std::vector<v1::Record>> ReadQueries(
    const RecordFile& file, google::protobuf::RepeatedPtrField<v1::Query>& queries) {
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Record> records, ReadRecords(file));
  for (v1::Record& record : records) {
    if (record.vector().empty()) {
      queries.Add()->set_text(record.text());
    } else {
      queries.Add()->mutable_vector()->mutable_values()->Swap(record.mutable_vector());
    }
  }
  return records;
}

}  // namespace isotrope::cli
