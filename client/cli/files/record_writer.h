#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/files/pending_file.h"
#include "isotrope/v1/types.pb.h"

namespace isotrope::cli {

// Streams records to a file in one format, from which the readers get the same records.
class RecordWriter {
 public:
  virtual ~RecordWriter() = default;
  virtual absl::Status Add(const v1::Record& record) = 0;
  // Completes and closes the file.
  virtual absl::Status Finish() = 0;
};

// InvalidArgument unless OpenRecordWriter knows the format.
absl::Status CheckWritable(std::string_view format);

// `format` is "parquet", "jsonl", or "npy", which holds only the vectors. In JSONL a `dimension` of
// zero leaves the vectors out, for a matrix's side file.
absl::StatusOr<std::unique_ptr<RecordWriter>> OpenRecordWriter(const PendingFile& file,
                                                               std::string_view format,
                                                               size_t dimension);

}  // namespace isotrope::cli
