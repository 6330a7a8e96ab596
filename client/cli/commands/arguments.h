// Arguments that several commands share. Most are parsed straight into a request.
#pragma once

#include <string>
#include <vector>

#include "CLI/App.hpp"
#include "absl/status/statusor.h"
#include "client/cli/files/record_file.h"
#include "isotrope/v1/statistics_service.pb.h"

namespace isotrope::cli {

// A required positional argument.
CLI::Option* AddArgument(CLI::App& app, const std::string& name, auto& value,
                         const std::string& help) {
  return app.add_option(name, value, help)->required();
}

// An option that calls one of a message's setters, if it is given.
template <class Message, class Value>
CLI::Option* AddField(CLI::App& app, const std::string& name, Message& message,
                      void (Message::*set)(Value), const std::string& help) {
  return app.add_option_function<Value>(
      name, [&message, set](Value value) { (message.*set)(value); }, help);
}

void AddCollection(CLI::App& app, auto& request) {
  AddArgument(app, "COLLECTION", *request.mutable_collection(), "The collection's name");
}

void AddVersionArgument(CLI::App& app, auto& request) {
  AddArgument(app, "VERSION", *request.mutable_version(), "A version's number or label");
}

void AddVersionOption(CLI::App& app, auto& request,
                      const std::string& help = "A version's number or label; live by default") {
  app.add_option("--version", *request.mutable_version(), help)->type_name("V");
}

void AddEncoder(CLI::App& app, auto& request) {
  app.add_option("--encoder", *request.mutable_encoder(),
                 "The vectors' encoder. A collection that names one accepts no other")
      ->type_name("NAME");
}

void AddBaseline(CLI::App& app, v1::BaselineChoice& baseline);

void AddSampling(CLI::App& app, v1::Sampling& sampling);

// --format, and the flags that say which field of a file is what.
void AddFileOptions(CLI::App& app, RecordFile& file);

// The query of a `query` baseline: --query FILE or --id ID.
class BaselineQuery {
 public:
  explicit BaselineQuery(CLI::App& app);

  absl::Status CopyTo(auto& request) const {
    return path_.empty() && id_.empty() ? absl::OkStatus() : Read(*request.mutable_query());
  }

 private:
  absl::Status Read(v1::Query& query) const;

  std::string path_;
  std::string id_;
};

// Appends a file's vectors to a request's field. The records returned keep everything else.
absl::StatusOr<std::vector<v1::Record>> ReadVectors(
    const RecordFile& file, google::protobuf::RepeatedPtrField<v1::Vector>& vectors);
absl::StatusOr<std::vector<v1::Record>> ReadQueries(
    const std::string& path, google::protobuf::RepeatedPtrField<v1::Query>& queries);

// The same. Where the file allows text only, the query of a row without a vector has its text.
absl::StatusOr<std::vector<v1::Record>> ReadQueries(
    const RecordFile& file, google::protobuf::RepeatedPtrField<v1::Query>& queries);

}  // namespace isotrope::cli
