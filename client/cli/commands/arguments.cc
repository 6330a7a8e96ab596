#include "client/cli/commands/arguments.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/files/record_file.h"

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
    const std::string& path, google::protobuf::RepeatedPtrField<v1::Vector>& vectors) {
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Record> records, ReadRecords(path));
  for (v1::Record& record : records) vectors.Add()->mutable_values()->Swap(record.mutable_vector());
  return records;
}

absl::StatusOr<std::vector<v1::Record>> ReadQueries(
    const std::string& path, google::protobuf::RepeatedPtrField<v1::Query>& queries) {
  google::protobuf::RepeatedPtrField<v1::Vector> vectors;
  auto records = ReadVectors(path, vectors);
  for (v1::Vector& vector : vectors) queries.Add()->mutable_vector()->Swap(&vector);
  return records;
}

}  // namespace isotrope::cli
