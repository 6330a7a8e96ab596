#include "client/cli/files/record_writer.h"

#include <bit>
#include <cerrno>
#include <fstream>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cli/files/arrow_module.h"
#include "client/cli/files/json_text.h"
#include "client/cli/files/nested_text.h"
#include "lib/base/errors.h"

namespace isotrope::cli {
namespace {

class StreamWriter : public RecordWriter {
 public:
  StreamWriter(const PendingFile& file, size_t dimension)
      : stream_(file.temporary_path(), std::ios::binary),
        dimension_(dimension),
        path_(file.path()) {}

  absl::Status Finish() override {
    stream_.close();
    return Outcome();
  }

 protected:
  absl::Status Write(std::string_view bytes) {
    stream_ << bytes;
    return Outcome();
  }

  std::ofstream stream_;
  size_t dimension_;

 private:
  absl::Status Outcome() const {
    return stream_ ? absl::OkStatus() : absl::ErrnoToStatus(errno == 0 ? EIO : errno, path_);
  }

  std::string path_;
};

// The payload stays one object, because its members may have names such as "id" and "text".
class JsonlWriter : public StreamWriter {
 public:
  using StreamWriter::StreamWriter;

  absl::Status Add(const v1::Record& record) override {
    AppendJsonString(record.id(), line_ = R"({"id":)");
    for (size_t i = 0; i < dimension_; ++i) {
      AppendJsonNumber(record.vector(static_cast<int>(i)),
                       line_ += i == 0 ? R"(,"vector":[)" : ",");
    }
    if (dimension_ > 0) line_ += ']';
    // Without even an empty text, a reader would look for one in the payload.
    if (!record.text().empty() || UsualTextIn({.json = record.payload()})) {
      AppendJsonString(record.text(), line_ += R"(,"text":)");
    }
    if (!record.payload().empty()) {
      absl::StrAppend(&line_, R"(,"payload":)", OnOneLine(record.payload()));
    }
    return Write(line_ += "}\n");
  }

 private:
  std::string line_;
};

class NpyWriter : public StreamWriter {
 public:
  NpyWriter(const PendingFile& file, size_t dimension) : StreamWriter(file, dimension) {
    stream_ << Header();
  }

  absl::Status Add(const v1::Record& record) override {
    ++rows_;
    return Write(
        {reinterpret_cast<const char*>(record.vector().data()), dimension_ * sizeof(float)});
  }

  absl::Status Finish() override {
    stream_.seekp(0) << Header();
    return StreamWriter::Finish();
  }

 private:
  // Always 128 bytes, so that it can be written again once the rows are counted.
  std::string Header() const {
    constexpr char kDictionaryBytes = 118;
    const std::string dictionary =
        absl::StrFormat("{'descr': '%cf4', 'fortran_order': False, 'shape': (%d, %d), }",
                        std::endian::native == std::endian::little ? '<' : '>', rows_, dimension_);
    return absl::StrFormat("\x93NUMPY%c%c%c%c%-*s\n", 1, 0, kDictionaryBytes, 0,
                           kDictionaryBytes - 1, dictionary);
  }

  uint64_t rows_ = 0;
};

class ParquetRecordWriter : public RecordWriter {
 public:
  explicit ParquetRecordWriter(std::unique_ptr<ParquetWriter> writer)
      : writer_(std::move(writer)) {}

  absl::Status Add(const v1::Record& record) override {
    return writer_->Add(record.id(), record.vector(), record.text(), record.payload());
  }

  absl::Status Finish() override { return writer_->Finish(); }

 private:
  std::unique_ptr<ParquetWriter> writer_;
};

}  // namespace

absl::Status CheckWritable(std::string_view format) {
  if (format == "parquet" || format == "jsonl" || format == "npy") return absl::OkStatus();
  return Invalid("the file's name must end in .parquet, .jsonl or .npy");
}

absl::StatusOr<std::unique_ptr<RecordWriter>> OpenRecordWriter(const PendingFile& file,
                                                               std::string_view format,
                                                               size_t dimension) {
  ABSL_RETURN_IF_ERROR(CheckWritable(format));
  if (format == "jsonl") return std::make_unique<JsonlWriter>(file, dimension);
  if (format == "npy") return std::make_unique<NpyWriter>(file, dimension);
  ABSL_ASSIGN_OR_RETURN(const ArrowModule* arrow, LoadArrowModule());
  ABSL_ASSIGN_OR_RETURN(auto writer, arrow->write_parquet(file.temporary_path(), dimension));
  return std::make_unique<ParquetRecordWriter>(std::move(writer));
}

}  // namespace isotrope::cli
