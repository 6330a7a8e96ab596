#include <algorithm>
#include <filesystem>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/same_collection.h"
#include "client/cli/commands/scope_options.h"
#include "client/cli/files/record_writer.h"
#include "client/cli/output/progress_bar.h"
#include "client/cpp/batches.h"

namespace isotrope::cli {
namespace {

class Export {
 public:
  explicit Export(CLI::App& app) {
    AddCollection(app, scroll_);
    AddArgument(app, "FILE", path_, "A new .parquet, .jsonl or .npy file");
    AddVersionOption(app, apply_, "Transform the vectors by this version; as stored by default");
    AddScope(app, scroll_);
    app.add_option("--records", side_path_,
                   "The JSONL file for a matrix's ids, texts and payloads; NAME.records.jsonl by "
                   "default")
        ->type_name("FILE");
    app.add_flag("--overwrite", overwrite_, "Replace files that exist");
  }

  absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(std::vector<Output> outputs, CreateOutputs());
    ABSL_RETURN_IF_ERROR(WriteRecords(session.client, outputs));
    // Everything that takes time or space comes before the first file appears.
    for (const Output& output : outputs) {
      ABSL_RETURN_IF_ERROR(output.writer->Finish());
      ABSL_RETURN_IF_ERROR(output.file->Sync());
    }
    for (const Output& output : outputs) ABSL_RETURN_IF_ERROR(output.file->Publish());

    std::string text =
        absl::StrCat("Exported ", Counted(rows_, "record"), " of dimension ", dimension_);
    if (version_ != 0) absl::StrAppend(&text, ", transformed by version ", version_, ",");
    absl::StrAppend(&text, " to ", Printable(path_), ".\n");
    if (!side_path_.empty()) {
      absl::StrAppend(&text, "Load their ids, texts and payloads with --records ",
                      Printable(side_path_), "\n");
    }
    return session.Print(JsonLine()
                             .Add("collection", scroll_.collection())
                             .Add("file", path_)
                             .Add("records_file", side_path_)
                             .Add("rows", rows_)
                             .Add("dimension", dimension_)
                             .Add("version", version_),
                         text);
  }

 private:
  struct Output {
    std::unique_ptr<PendingFile> file;
    std::unique_ptr<RecordWriter> writer;  // Opened at the first record, which has the dimension.
  };

  absl::StatusOr<std::vector<Output>> CreateOutputs() {
    const std::string format = FormatOf(path_, "");
    ABSL_RETURN_IF_ERROR(CheckWritable(format));
    if (!side_path_.empty() && (format != "npy" || FormatOf(side_path_, "") != "jsonl")) {
      return absl::InvalidArgumentError("--records names a .jsonl file to go with a .npy file");
    }
    if (format == "npy" && side_path_.empty()) {
      side_path_ = std::filesystem::path(path_).replace_extension(".records.jsonl");
    }
    std::vector<Output> outputs;
    for (const std::string& path : {side_path_, path_}) {
      if (path.empty()) continue;
      ABSL_ASSIGN_OR_RETURN(outputs.emplace_back().file, PendingFile::Create(path, overwrite_));
    }
    return outputs;
  }

  absl::Status WriteRecords(Client& client, std::vector<Output>& outputs) {
    const std::string name = scroll_.collection();
    ABSL_ASSIGN_OR_RETURN(const v1::Collection collection, CollectionNamed(client, name));
    ABSL_ASSIGN_OR_RETURN(const uint64_t expected, Prepare(client, collection));
    ProgressBar bar;
    do {
      ABSL_ASSIGN_OR_RETURN(v1::ScrollResponse page, client.Call(scroll_));
      if (!apply_.version().empty()) {
        ABSL_RETURN_IF_ERROR(Transform(client, page));
      }
      ABSL_RETURN_IF_ERROR(CheckSameCollection(client, name, collection));
      for (const v1::Record& record : page.records()) {
        ABSL_RETURN_IF_ERROR(Write(record, outputs));
      }
      bar.Show("exporting", static_cast<double>(rows_) /
                                static_cast<double>(std::max<uint64_t>({expected, rows_, 1})));
      scroll_.set_after_id(page.next_after_id());
    } while (!scroll_.after_id().empty());
    if (rows_ > 0) return absl::OkStatus();
    return absl::NotFoundError("there are no records to export, so no file was written");
  }

  // Returns how many records there are to export.
  absl::StatusOr<uint64_t> Prepare(Client& client, const v1::Collection& collection) {
    scroll_.set_with_vector(true);
    scroll_.set_limit(UINT32_MAX);  // A page then ends by its size.
    apply_.set_collection(scroll_.collection());
    apply_.set_encoder(collection.encoder());

    v1::CountRequest count;
    count.set_collection(scroll_.collection());
    count.set_tenant(scroll_.tenant());
    if (scroll_.has_filter()) *count.mutable_filter() = scroll_.filter();
    ABSL_ASSIGN_OR_RETURN(const auto counted, client.Call(count));
    return counted.count();
  }

  absl::Status Transform(Client& client, v1::ScrollResponse& page) {
    if (page.records().empty()) return absl::OkStatus();
    v1::ApplyRequest request = apply_;
    for (v1::Record& record : *page.mutable_records()) {
      request.add_vectors()->mutable_values()->Swap(record.mutable_vector());
    }
    ABSL_ASSIGN_OR_RETURN(v1::ApplyResponse response, Apply(client, std::move(request)));
    for (int i = 0; v1::Record& record : *page.mutable_records()) {
      record.mutable_vector()->Swap(response.mutable_vectors(i++)->mutable_values());
    }
    version_ = response.version();
    apply_.set_version(absl::StrCat(version_));  // In case a label moves meanwhile.
    return absl::OkStatus();
  }

  absl::Status Write(const v1::Record& record, std::vector<Output>& outputs) {
    dimension_ = record.vector().size();
    for (auto& [file, writer] : outputs) {
      if (writer == nullptr) {
        ABSL_ASSIGN_OR_RETURN(writer, OpenRecordWriter(*file, FormatOf(file->path(), ""),
                                                       file->path() == path_ ? dimension_ : 0));
      }
      ABSL_RETURN_IF_ERROR(writer->Add(record));
    }
    ++rows_;
    return absl::OkStatus();
  }

  v1::ScrollRequest scroll_;
  v1::ApplyRequest apply_;
  std::string path_;
  std::string side_path_;
  bool overwrite_ = false;
  uint64_t rows_ = 0;
  uint64_t dimension_ = 0;
  uint64_t version_ = 0;  // Zero for vectors as stored.
};

}  // namespace

void AddExportCommand(CommandLine& commands) {
  commands.Add<Export>("export", "Write a collection's records to a file that load can read",
                       {"docs docs.parquet", "docs whitened.npy --version live",
                        R"(docs recent.jsonl --filter '{"year":{"$gte":2020}}')"});
}

}  // namespace isotrope::cli
