#pragma once

#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/files/field_names.h"
#include "isotrope/v1/types.pb.h"

namespace isotrope::cli {

// Whether a file's rows have vectors.
enum class Vectors : uint8_t {
  kRequired,
  kOptional,   // Queries, which may be text alone.
  kElsewhere,  // A side file.
};

struct ReadOptions {
  std::string format;  // An extension without its dot, to use in place of the file's.
  FieldNames fields;
  Vectors vectors = Vectors::kRequired;
};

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
absl::StatusOr<std::unique_ptr<RecordReader>> OpenRecordReader(const std::string& path,
                                                               const ReadOptions& options = {});

// `format` or else the path's extension, in lower case and without a dot.
std::string FormatOf(const std::string& path, std::string_view format);

// Opens a file for reading bytes. An error names it.
absl::StatusOr<std::ifstream> OpenFile(const std::string& path);

// The file's size, or zero for a pipe.
uint64_t FileSize(const std::string& path);

}  // namespace isotrope::cli
