#include "client/cli/files/pending_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <random>
#include <utility>

#include "lib/base/errors.h"

namespace isotrope::cli {
namespace {

// As many as an export has: a matrix and its side file.
std::array<std::atomic<const char*>, 2> unpublished;

void RemoveAndEnd(int signal) {
  for (const char* path : unpublished) {
    if (path != nullptr) unlink(path);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void ReplaceUnpublished(const char* old_path, const char* new_path) {
  const auto slot = std::find(unpublished.begin(), unpublished.end(), old_path);
  if (slot != unpublished.end()) *slot = new_path;
}

absl::Status Taken(const std::string& path) {
  return absl::AlreadyExistsError(absl::StrCat(path, " exists; --overwrite replaces it"));
}

}  // namespace

PendingFile::PendingFile(std::string path, bool overwrite)
    : path_(std::move(path)),
      temporary_path_(absl::StrCat(path_, ".partial-", absl::Hex(std::random_device()()))),
      overwrite_(overwrite) {}

absl::StatusOr<std::unique_ptr<PendingFile>> PendingFile::Create(const std::string& path,
                                                                 bool overwrite, mode_t mode) {
  if (struct stat old{}; lstat(path.c_str(), &old) == 0) {
    if (!S_ISREG(old.st_mode)) return Invalid(path, " exists, and is not a regular file");
    if (!overwrite) return Taken(path);
    mode = (old.st_mode & mode) | S_IRUSR | S_IWUSR;  // A private file stays private.
  }
  std::unique_ptr<PendingFile> file(new PendingFile(path, overwrite));
  const char* temporary = file->temporary_path_.c_str();
  file->descriptor_ = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file->descriptor_ < 0) return absl::ErrnoToStatus(errno, path);
  ReplaceUnpublished(nullptr, temporary);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, RemoveAndEnd) == SIG_IGN) std::signal(signal, SIG_IGN);  // As by nohup.
  }
  return file;
}

PendingFile::~PendingFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  unlink(temporary_path_.c_str());
  ReplaceUnpublished(temporary_path_.c_str(), nullptr);
}

absl::Status PendingFile::Sync() const {
  return fsync(descriptor_) == 0 ? absl::OkStatus() : absl::ErrnoToStatus(errno, path_);
}

absl::Status PendingFile::Publish() const {
  // Unlike rename, link refuses a name that was taken in the meantime.
  const auto give_name = overwrite_ ? std::rename : link;
  if (give_name(temporary_path_.c_str(), path_.c_str()) == 0) return absl::OkStatus();
  return errno == EEXIST ? Taken(path_) : absl::ErrnoToStatus(errno, path_);
}

}  // namespace isotrope::cli
