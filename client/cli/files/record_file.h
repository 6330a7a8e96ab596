// Turns the rows of a file, in any format, into records that a server will accept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/cli/files/record_reader.h"

namespace isotrope::cli {

struct RecordFile {
  std::string path;
  // Optional. Gives each row of a bare matrix its id, text and payload, in the same order.
  std::string side_path;
  // A row without an id gets this, followed by its number from zero.
  std::string id_prefix;
};

struct Row {
  v1::Record record;
  bool id_is_made_up = false;
  const RecordReader& source;  // Where the id came from.
};

// Streams the records, in bounded memory, until `visit` fails. InvalidArgument, naming the place,
// for a file without rows, or at the first row that breaks a limit or changes the dimension.
absl::Status ForEachRow(const RecordFile& file, absl::FunctionRef<absl::Status(Row&)> visit);

// Reads a whole file, such as one of queries. Ids may repeat.
absl::StatusOr<std::vector<v1::Record>> ReadRecords(const std::string& path);

struct FileSummary {
  uint64_t rows = 0;
  uint64_t made_up_ids = 0;
  uint32_t dimension = 0;
};

// Reads a whole file to learn whether it can be loaded, which also needs its ids to be distinct.
absl::StatusOr<FileSummary> CheckRecords(const RecordFile& file,
                                         absl::FunctionRef<void(double)> on_progress);

}  // namespace isotrope::cli
