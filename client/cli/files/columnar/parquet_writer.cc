#include <utility>

#include "arrow/array.h"
#include "arrow/array/builder_binary.h"
#include "arrow/array/builder_nested.h"
#include "arrow/array/builder_primitive.h"
#include "arrow/io/file.h"
#include "arrow/table.h"
#include "client/cli/files/columnar/columnar.h"
#include "parquet/arrow/writer.h"

namespace isotrope::cli {
namespace {

constexpr size_t kRowGroupBytes = size_t{16} << 20;

class GroupWriter : public ParquetWriter {
 public:
  explicit GroupWriter(size_t dimension)
      : vectors_(arrow::default_memory_pool(), floats_, static_cast<int32_t>(dimension)),
        schema_(arrow::schema({arrow::field("id", arrow::utf8(), /*nullable=*/false),
                               arrow::field("vector", vectors_.type(), /*nullable=*/false),
                               arrow::field("text", arrow::utf8()),
                               arrow::field("payload", arrow::utf8())})) {}

  arrow::Status Open(const std::string& path) {
    // Embeddings neither repeat nor compress, so only the other columns try.
    parquet::WriterProperties::Builder properties;
    properties.disable_dictionary();
    for (const char* column : {"id", "text", "payload"}) {
      properties.compression(column, arrow::Compression::SNAPPY);
    }
    ARROW_ASSIGN_OR_RAISE(file_, arrow::io::FileOutputStream::Open(path));
    return parquet::arrow::FileWriter::Open(
               *schema_, arrow::default_memory_pool(), file_, properties.build(),
               parquet::ArrowWriterProperties::Builder().store_schema()->build())
        .Value(&writer_);
  }

  absl::Status Add(std::string_view id, std::span<const float> vector, std::string_view text,
                   std::string_view payload) override {
    arrow::Status status = ids_.Append(id) & vectors_.Append();
    status &= floats_->AppendValues(vector.data(), std::ssize(vector));
    status &= text.empty() ? texts_.AppendNull() : texts_.Append(text);
    status &= payload.empty() ? payloads_.AppendNull() : payloads_.Append(payload);
    bytes_ += id.size() + vector.size_bytes() + text.size() + payload.size();
    if (status.ok() && bytes_ >= kRowGroupBytes) status = WriteGroup();
    return FromArrow(status, "writing Parquet");
  }

  absl::Status Finish() override { return FromArrow(Close(), "writing Parquet"); }

 private:
  arrow::Status WriteGroup() {
    if (std::exchange(bytes_, 0) == 0) return arrow::Status::OK();
    arrow::ArrayVector columns;
    for (arrow::ArrayBuilder* builder :
         std::initializer_list<arrow::ArrayBuilder*>{&ids_, &vectors_, &texts_, &payloads_}) {
      ARROW_RETURN_NOT_OK(builder->Finish(&columns.emplace_back()));
    }
    return writer_->WriteTable(*arrow::Table::Make(schema_, columns));
  }

  arrow::Status Close() {
    ARROW_RETURN_NOT_OK(WriteGroup());
    ARROW_RETURN_NOT_OK(writer_->Close());
    return file_->Close();
  }

  std::shared_ptr<arrow::FloatBuilder> floats_ = std::make_shared<arrow::FloatBuilder>();
  arrow::FixedSizeListBuilder vectors_;
  arrow::StringBuilder ids_;
  arrow::StringBuilder texts_;
  arrow::StringBuilder payloads_;
  size_t bytes_ = 0;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::io::FileOutputStream> file_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ParquetWriter>> WriteParquet(const std::string& path,
                                                            size_t dimension) {
  auto writer = std::make_unique<GroupWriter>(dimension);
  if (const arrow::Status status = writer->Open(path); !status.ok()) return FromArrow(status, path);
  return writer;
}

}  // namespace isotrope::cli
