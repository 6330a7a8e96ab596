#include "lib/store/data_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "lib/base/errors.h"

namespace isotrope {

absl::StatusOr<DataDirectory> DataDirectory::Lock(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  const std::string subject = absl::StrCat("data directory ", path.string());
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) return absl::ErrnoToStatus(error.value(), subject);

  DataDirectory directory(path, open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory.descriptor_ < 0) return absl::ErrnoToStatus(errno, subject);
  if (flock(directory.descriptor_, LOCK_EX | LOCK_NB) == 0) return directory;
  if (errno == EWOULDBLOCK) return Unmet(subject, " is in use by another isotrope-server");
  return absl::ErrnoToStatus(errno, subject);
}

DataDirectory::~DataDirectory() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace isotrope
