#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "isotrope/v1/types.pb.h"

namespace isotrope::cli {

// The server's limit. Readers need it too, to keep their memory bounded.
inline constexpr size_t kMaxDimension = 8192;

// Streams the rows of a file in one format.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // Fills the empty `record` with whichever parts the next row has. False at the end.
  virtual absl::StatusOr<bool> Next(v1::Record& record) = 0;

  // The file and the place of the last row read, such as "docs.jsonl:12".
  virtual std::string Where() const = 0;

  // The share of the file that has been read.
  virtual double Progress() const = 0;

  // An InvalidArgument about the last row read.
  absl::Status Error(std::string_view cause) const;
};

// Chooses the format by the file's extension.
absl::StatusOr<std::unique_ptr<RecordReader>> OpenRecordReader(const std::string& path);

// Opens a file for reading bytes. An error names it.
absl::StatusOr<std::ifstream> OpenFile(const std::string& path);

// The file's size, or zero for a pipe.
uint64_t FileSize(const std::string& path);

}  // namespace isotrope::cli
