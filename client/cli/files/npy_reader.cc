#include "client/cli/files/npy_reader.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/files/npy_header.h"

namespace isotrope::cli {
namespace {

constexpr size_t kBlockBytes = size_t{4} << 20;

struct Half {
  uint16_t bits;

  // Moves the bits into a float's places, then makes up the difference between the two biases.
  explicit operator float() const {
    const uint32_t sign = (bits & 0x8000U) << 16;
    const uint32_t magnitude = (bits & 0x7fffU) << 13;
    const uint32_t not_finite = (bits & 0x7c00U) == 0x7c00U ? 0x7f800000U : 0;
    return std::bit_cast<float>(sign | magnitude | not_finite) * 0x1p112F;
  }
};

// Converts values that lie `stride` bytes apart. False if one is too large for a float.
template <class Value>
bool Convert(const char* bytes, size_t stride, std::span<float> vector) {
  for (float& converted : vector) {
    Value value;
    std::memcpy(&value, bytes, sizeof(value));
    converted = static_cast<float>(value);
    if constexpr (sizeof(Value) > sizeof(float)) {
      if (std::isinf(converted) && std::isfinite(value)) return false;
    }
    bytes += stride;
  }
  return true;
}

class NpyReader : public RecordReader {
 public:
  NpyReader(std::string path, std::ifstream file, const NpyHeader& header)
      : path_(std::move(path)), file_(std::move(file)), header_(header) {}

  absl::StatusOr<bool> Next(v1::Record& record) override {
    if (next_row_ == header_.rows) return false;
    if (next_row_ == block_start_ + block_rows_) {
      ABSL_RETURN_IF_ERROR(ReadBlock());
    }

    const size_t width = header_.value_bytes;
    const size_t row_stride = header_.fortran_order ? width : width * header_.columns;
    const size_t column_stride = header_.fortran_order ? width * block_rows_ : width;
    const char* row = block_.data() + (next_row_++ - block_start_) * row_stride;
    const auto convert = width == 2 ? Convert<Half> : width == 4 ? Convert<float> : Convert<double>;

    auto& vector = *record.mutable_vector();
    vector.resize(static_cast<int>(header_.columns), 0);
    if (convert(row, column_stride, {vector.mutable_data(), header_.columns})) return true;
    return Error("the vector has a value too large for float32");
  }

  // Rows count from zero, as in NumPy.
  std::string Where() const override { return absl::StrCat(path_, ", row ", next_row_ - 1); }

  double Progress() const override {
    return static_cast<double>(next_row_) / static_cast<double>(header_.rows);
  }

 private:
  // Reads the next rows, keeping the file's order: one run of values, or a run for each column.
  absl::Status ReadBlock() {
    const size_t width = header_.value_bytes;
    const size_t row_bytes = header_.columns * width;
    block_start_ = next_row_;
    block_rows_ = std::min<uint64_t>(kBlockBytes / row_bytes, header_.rows - block_start_);
    block_.resize(block_rows_ * row_bytes);

    if (header_.fortran_order) {
      const size_t run = block_rows_ * width;
      for (size_t column = 0; column < header_.columns; ++column) {
        ReadAt((column * header_.rows + block_start_) * width, {&block_[column * run], run});
      }
    } else {
      ReadAt(block_start_ * row_bytes, block_);
    }
    if (!file_) return absl::DataLossError(absl::StrCat(path_, ": reading failed"));

    if (header_.foreign_byte_order) {
      for (char* value = block_.data(); value < block_.data() + block_.size(); value += width) {
        std::reverse(value, value + width);
      }
    }
    return absl::OkStatus();
  }

  void ReadAt(uint64_t offset, std::span<char> bytes) {
    file_.seekg(static_cast<std::streamoff>(header_.data_offset + offset));
    file_.read(bytes.data(), std::ssize(bytes));
  }

  std::string path_;
  std::ifstream file_;
  NpyHeader header_;
  std::vector<char> block_;
  uint64_t block_start_ = 0;
  size_t block_rows_ = 0;
  uint64_t next_row_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordReader>> OpenNpy(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(std::ifstream file, OpenFile(path));
  ABSL_ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(file, FileSize(path)),
                        _.SetPrepend() << path << ": ");
  return std::make_unique<NpyReader>(path, std::move(file), header);
}

}  // namespace isotrope::cli
