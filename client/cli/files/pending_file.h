#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace isotrope::cli {

// A file that is written under a temporary name beside its own, so that it appears whole or not at
// all. Destruction, Ctrl-C and SIGTERM remove what was not published. For one thread.
class PendingFile {
 public:
  // AlreadyExists, here or from Publish, if `path` is taken and `overwrite` is false.
  // `mode` has the most permissions that the file may get.
  static absl::StatusOr<std::unique_ptr<PendingFile>> Create(const std::string& path,
                                                             bool overwrite, mode_t mode = 0666);

  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::string& path() const { return path_; }
  const std::string& temporary_path() const { return temporary_path_; }

  // Call these in turn, once the temporary file is written and closed.
  absl::Status Sync() const;
  absl::Status Publish() const;

 private:
  PendingFile(std::string path, bool overwrite);

  std::string path_;
  std::string temporary_path_;
  bool overwrite_;
  int descriptor_ = -1;
};

}  // namespace isotrope::cli
