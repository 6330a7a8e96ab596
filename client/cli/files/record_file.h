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
  // Optional. An extension without its dot, to use in place of that of `path`.
  std::string format;
  // With a side file, all but the vector's are names in that.
  FieldNames fields;
  // A row may have text and no vector, as a query for BM25 alone does.
  bool allow_text_only = false;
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
absl::StatusOr<std::vector<v1::Record>> ReadRecords(const RecordFile& file);
absl::StatusOr<std::vector<v1::Record>> ReadRecords(const std::string& path);

struct FileSummary {
  uint64_t rows = 0;
  uint64_t made_up_ids = 0;
  uint32_t dimension = 0;
};

struct Tenancy {
  std::string field;   // The collection's tenant field, if it has one.
  std::string tenant;  // Of every row. If it is empty, each payload names its own.
};

// Reads a whole file to learn whether it can be loaded, which also needs each tenant's ids to be
// distinct.
absl::StatusOr<FileSummary> CheckRecords(const RecordFile& file, const Tenancy& tenancy,
                                         absl::FunctionRef<void(double)> on_progress);

}  // namespace isotrope::cli
