#include <sys/mman.h>

#include <functional>
#include <utility>

#include "arrow/array.h"
#include "arrow/buffer.h"
#include "arrow/io/file.h"
#include "arrow/ipc/reader.h"
#include "arrow/record_batch.h"
#include "client/cli/files/columnar/columnar.h"
#include "client/cli/files/columnar/values.h"
#include "parquet/arrow/reader.h"
#include "parquet/exception.h"
#include "parquet/file_reader.h"

namespace isotrope::cli {
namespace {

constexpr int64_t kBatchRows = 256;
constexpr int64_t kRowsBetweenReleases = 2048;
constexpr int64_t kColumnBufferBytes = 16 << 10;

// An open file, of any of the formats.
struct Batches {
  std::shared_ptr<arrow::Schema> schema;
  std::function<arrow::Result<std::shared_ptr<arrow::RecordBatch>>()> next;  // Null at the end.
  std::function<double(int64_t rows_read)> progress;
  std::shared_ptr<arrow::Buffer> mapping;
};

class BatchSource : public FieldSource {
 public:
  BatchSource(std::string path, Batches batches)
      : path_(std::move(path)),
        batches_(std::move(batches)),
        names_(batches_.schema->field_names()) {}

  absl::StatusOr<bool> Next() override {
    ++row_;
    while (row_ >= batch_rows_) {
      columns_.clear();
      const auto batch = batches_.next();
      if (batch.ok() && *batch == nullptr) return false;
      const arrow::Status status = batch.ok() ? (*batch)->ValidateFull() : batch.status();
      if (!status.ok()) return FromArrow(status, absl::StrCat(path_, ", after ", rows_, " rows"));
      columns_ = (*batch)->columns();
      batch_rows_ = (*batch)->num_rows();
      row_ = 0;
    }
    // A whole file is often one batch. Its pages come back by themselves if they are needed again.
    if (const auto& mapping = batches_.mapping; mapping && rows_ % kRowsBetweenReleases == 0) {
      madvise(const_cast<uint8_t*>(mapping->data()), mapping->size(), MADV_DONTNEED);
    }
    ++rows_;
    return true;
  }

  bool is_table() const override { return true; }
  std::span<const std::string> names() const override { return names_; }
  FieldValue Get(size_t field) override { return ValueAt(*columns_[field], row_, storage_); }

  bool AppendFloats(size_t field, std::vector<float>& vector) override {
    return AppendFloatsAt(*columns_[field], row_, vector);
  }

  std::string Where() const override { return absl::StrCat(path_, ", row ", rows_ - 1); }
  double Progress() const override { return batches_.progress(rows_); }

 private:
  std::string path_;
  Batches batches_;
  std::vector<std::string> names_;
  arrow::ArrayVector columns_;
  int64_t batch_rows_ = 0;
  int64_t row_ = -1;  // In the batch.
  int64_t rows_ = 0;
  std::string storage_;
};

double ShareOf(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// By default Arrow would read a whole row group ahead, which may be the whole file.
arrow::Result<Batches> OpenParquetBatches(const std::string& path) {
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_buffer_size(kColumnBufferBytes);
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties rows;
  rows.set_pre_buffer(false);
  rows.set_batch_size(kBatchRows);
  rows.set_arrow_extensions_enabled(true);

  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.OpenFile(path, /*memory_map=*/false, pages));
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<parquet::arrow::FileReader> file,
                        builder.properties(rows)->Build());
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::RecordBatchReader> reader,
                        file->GetRecordBatchReader());
  const int64_t total = file->parquet_reader()->metadata()->num_rows();
  return Batches{
      .schema = reader->schema(),
      .next = [file, reader]() -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
        BEGIN_PARQUET_CATCH_EXCEPTIONS
        return reader->Next();
        END_PARQUET_CATCH_EXCEPTIONS
      },
      .progress = [total](int64_t rows_read) { return ShareOf(rows_read, total); },
  };
}

arrow::Result<Batches> OpenIpcBatches(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto file,
                        arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
  ARROW_ASSIGN_OR_RAISE(const auto mapping, file->ReadAt(0, size));
  if (!std::string_view(*mapping).starts_with("ARROW1")) {
    ARROW_ASSIGN_OR_RAISE(const auto stream, arrow::ipc::RecordBatchStreamReader::Open(file));
    return Batches{stream->schema(), [stream] { return stream->Next(); },
                   [file, size](int64_t) { return ShareOf(file->Tell().ValueOr(0), size); },
                   mapping};
  }
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(file));
  ARROW_ASSIGN_OR_RAISE(const int64_t total, reader->CountRows());
  const auto next = [reader,
                     i = 0]() mutable -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
    if (i == reader->num_record_batches()) return nullptr;
    return reader->ReadRecordBatch(i++);
  };
  return Batches{reader->schema(), next,
                 [total](int64_t rows_read) { return ShareOf(rows_read, total); }, mapping};
}

absl::StatusOr<std::unique_ptr<FieldSource>> SourceOf(const std::string& path,
                                                      std::string_view format,
                                                      arrow::Result<Batches> batches) {
  if (batches.ok()) return std::make_unique<BatchSource>(path, *std::move(batches));
  return FromArrow(batches.status(), absl::StrCat(path, ": not a readable ", format, " file"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<FieldSource>> ReadParquet(const std::string& path) {
  return SourceOf(path, "Parquet", OpenParquetBatches(path));
}

absl::StatusOr<std::unique_ptr<FieldSource>> ReadIpc(const std::string& path) {
  return SourceOf(path, "Arrow", OpenIpcBatches(path));
}

}  // namespace isotrope::cli
