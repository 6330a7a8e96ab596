#include "client/cli/files/fvecs_reader.h"

#include <bit>
#include <utility>

#include "lib/base/errors.h"
#include "lib/service/limits.h"

namespace isotrope::cli {
namespace {

static_assert(std::endian::native == std::endian::little, "as the files are");

class FvecsReader : public RecordReader {
 public:
  FvecsReader(std::string path, std::ifstream file)
      : path_(std::move(path)), file_(std::move(file)), size_(FileSize(path_)) {}

  absl::StatusOr<bool> Next(v1::Record& record) override {
    if (file_.peek() == std::ifstream::traits_type::eof() && !file_.bad()) return false;
    ++rows_;
    uint32_t dimension = 0;
    ABSL_RETURN_IF_ERROR(Read(&dimension, sizeof(dimension)));
    if (dimension == 0 || dimension > limits::kDimension) {
      return Error(absl::StrCat("not an fvecs row: it starts with ", dimension,
                                ", not a dimension from 1 to ", limits::kDimension));
    }
    record.mutable_vector()->resize(static_cast<int>(dimension), 0);
    ABSL_RETURN_IF_ERROR(Read(record.mutable_vector()->mutable_data(), dimension * sizeof(float)));
    return true;
  }

  std::string Where() const override { return absl::StrCat(path_, ", row ", rows_ - 1); }

  double Progress() const override {
    return size_ == 0 ? 0 : static_cast<double>(bytes_read_) / static_cast<double>(size_);
  }

 private:
  absl::Status Read(void* to, size_t bytes) {
    bytes_read_ += bytes;
    if (file_.read(static_cast<char*>(to), static_cast<std::streamsize>(bytes))) {
      return absl::OkStatus();
    }
    return Error(file_.bad() ? "reading failed" : "the file is truncated");
  }

  std::string path_;
  std::ifstream file_;
  uint64_t size_;
  uint64_t bytes_read_ = 0;
  uint64_t rows_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordReader>> OpenFvecs(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(std::ifstream file, OpenFile(path));
  return std::make_unique<FvecsReader>(path, std::move(file));
}

}  // namespace isotrope::cli
