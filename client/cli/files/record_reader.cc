#include "client/cli/files/record_reader.h"

#include <cerrno>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cli/files/jsonl_reader.h"
#include "client/cli/files/npy_reader.h"

namespace isotrope::cli {

absl::Status RecordReader::Error(std::string_view cause) const {
  return absl::InvalidArgumentError(absl::StrCat(Where(), ": ", cause));
}

absl::StatusOr<std::unique_ptr<RecordReader>> OpenRecordReader(const std::string& path) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  if (extension == ".npy") return OpenNpy(path);
  // Pipes such as /dev/stdin have no extension.
  for (const std::string_view jsonl : {".jsonl", ".ndjson", ".json", ""}) {
    if (extension == jsonl) return OpenJsonl(path);
  }
  return absl::InvalidArgumentError(
      absl::StrCat(path, ": cannot read ", extension, " files; use .npy or .jsonl"));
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
