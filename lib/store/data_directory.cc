#include "lib/store/data_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "lib/base/errors.h"

namespace isotrope {
namespace {

absl::Status SyncFolder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  return absl::ErrnoToStatus(error, folder.string());
}

}  // namespace

absl::StatusOr<DataDirectory> DataDirectory::Lock(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  const std::string subject = absl::StrCat("data directory ", path.string());
  std::error_code error;
  if (fs::create_directories(path, error)) {
    fs::permissions(path, fs::perms::owner_all, error);
    ABSL_RETURN_IF_ERROR(SyncFolder(path / ".."));
  }
  if (error) return absl::ErrnoToStatus(error.value(), subject);

  DataDirectory directory(path, open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory.descriptor_ < 0) return absl::ErrnoToStatus(errno, subject);
  if (flock(directory.descriptor_, LOCK_EX | LOCK_NB) == 0) return directory;
  if (errno == EWOULDBLOCK) return Unmet(subject, " is in use by another isotrope-server");
  return absl::ErrnoToStatus(errno, subject);
}

absl::StatusOr<std::filesystem::path> DataDirectory::PrivateFile(std::string_view name) const {
  std::filesystem::path file = path_ / name;
  const int descriptor = open(file.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, file.string());
  close(descriptor);
  return file;
}

void DataDirectory::MakePrivate() const {
  namespace fs = std::filesystem;
  const auto restrict = [](const fs::path& path) {
    std::error_code ignored;  // A mounted volume may belong to another user.
    fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                    ignored);
  };
  bool shared = false;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("isotrope.") || name == "cache") {
      restrict(entry);
    } else if (name != "lost+found") {
      shared = true;
    }
  }
  if (!shared) restrict(path_);
}

absl::Status DataDirectory::Sync() const { return SyncFolder(path_); }

DataDirectory::~DataDirectory() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace isotrope
