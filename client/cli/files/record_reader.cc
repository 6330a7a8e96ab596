#include "client/cli/files/record_reader.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/cli/files/arrow_module.h"
#include "client/cli/files/field_reader.h"
#include "client/cli/files/fvecs_reader.h"
#include "client/cli/files/json_reader.h"
#include "client/cli/files/npy_reader.h"
#include "client/cli/files/table_reader.h"
#include "lib/base/errors.h"

namespace isotrope::cli {

absl::Status RecordReader::Error(std::string_view cause) const {
  return Invalid(Where(), ": ", cause);
}

absl::StatusOr<std::unique_ptr<RecordReader>> OpenRecordReader(const std::string& path,
                                                               const ReadOptions& options) {
  const std::string format = FormatOf(path, options.format);
  const auto is = [&](std::initializer_list<std::string_view> formats) {
    return std::ranges::count(formats, format) > 0;
  };
  const FieldNames& fields = options.fields;
  if (is({"npy", "fvecs"})) {
    if (fields.id || fields.vector || fields.text || fields.payload || !fields.skipped.empty()) {
      return Invalid(path, ": a bare matrix has no fields to name; --records can give it some");
    }
    return format == "npy" ? OpenNpy(path) : OpenFvecs(path);
  }
  // Pipes such as /dev/stdin have no extension.
  if (is({"json", ""})) return OpenJson(path, options, /*may_be_map=*/true);
  if (is({"jsonl", "ndjson"})) return OpenJson(path, options, /*may_be_map=*/false);
  if (is({"csv", "tsv", "tab", "txt", "vec", "emb"})) return OpenTable(path, options);
  if (is({"parquet", "pq", "arrow", "arrows", "feather", "ipc"})) {
    ABSL_RETURN_IF_ERROR(OpenFile(path).status());
    ABSL_ASSIGN_OR_RETURN(const ArrowModule* arrow, LoadArrowModule());
    ABSL_ASSIGN_OR_RETURN(
        auto source, is({"parquet", "pq"}) ? arrow->read_parquet(path) : arrow->read_ipc(path));
    return ReadFields(std::move(source), options);
  }
  if (is({"gz", "bz2", "xz", "zst", "zip", "npz"})) return Invalid(path, ": unpack it first");
  return Invalid(path, ": cannot read .", format, " files; the formats are npy, parquet, arrow, ",
                 "jsonl, json, csv, tsv, txt and fvecs");
}

std::string FormatOf(const std::string& path, std::string_view format) {
  const std::string extension = std::filesystem::path(path).extension();
  return absl::AsciiStrToLower(absl::StripPrefix(format.empty() ? extension : format, "."));
}

absl::StatusOr<std::ifstream> OpenFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (file) file.peek();  // A directory opens, and fails only when read.
  if (!file) return absl::ErrnoToStatus(errno, path);
  return file;
}

uint64_t FileSize(const std::string& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

}  // namespace isotrope::cli
