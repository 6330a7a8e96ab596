#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace isotrope {

// Sole use of a data directory, until this object or its process ends.
class DataDirectory {
 public:
  // Creates the directory, private to this user, if it is missing.
  // FailedPrecondition: another process holds it.
  static absl::StatusOr<DataDirectory> Lock(const std::filesystem::path& path);

  DataDirectory(DataDirectory&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~DataDirectory();

  const std::filesystem::path& path() const { return path_; }

  // The path of a file, which is created empty and private if it is missing.
  absl::StatusOr<std::filesystem::path> PrivateFile(std::string_view name) const;

  // Takes away other users' access to the server's files, such as those copied in, and to the
  // directory, unless it holds something else too.
  void MakePrivate() const;

  // Makes the names of its files durable.
  absl::Status Sync() const;

 private:
  DataDirectory(std::filesystem::path path, int descriptor)
      : path_(std::move(path)), descriptor_(descriptor) {}

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace isotrope
