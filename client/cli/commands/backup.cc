#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "absl/crc/crc32c.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/files/pending_file.h"

namespace isotrope::cli {
namespace {

struct Backup {
  std::string path;
  v1::StartBackupRequest start;

  explicit Backup(CLI::App& app) {
    AddArgument(app, "FILE", path, "Where to put it. An older one is replaced only by a whole one");
    app.add_flag_callback(
        "--skip-damaged", [this] { start.set_skip_damaged(true); },
        "Leave out what is damaged, instead of failing");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto pending,
                          PendingFile::Create(path, /*overwrite=*/true, S_IRUSR | S_IWUSR));
    if (std::string line;
        std::getline(std::ifstream(path), line) && !line.starts_with("isotrope backup ")) {
      return absl::AlreadyExistsError(
          absl::StrCat(path, " exists and is not a backup; remove it, or choose another name"));
    }
    std::FILE* file = std::fopen(pending->temporary_path().c_str(), "r+");
    if (file == nullptr) return Failure();
    const absl::Cleanup done = [file] { std::fclose(file); };
    ABSL_ASSIGN_OR_RETURN(const v1::ReadBackupResponse last, Download(session.client, file));
    const uint64_t bytes = ftello(file);
    ABSL_RETURN_IF_ERROR(Verify(file, last.checksum()));
    ABSL_RETURN_IF_ERROR(pending->Publish());
    ABSL_RETURN_IF_ERROR(SyncFolder());

    const std::string lacking =
        last.left_out() > 0 ? ", without " + Counted(last.left_out(), "damaged item") : "";
    return session.Print(
        JsonLine().Add("file", path).Add("bytes", bytes).Add("left_out", last.left_out()),
        absl::StrCat("Saved ", Counted(bytes, "byte"), " to ", Printable(path), lacking, ".\n"));
  }

  // Returns the last part.
  absl::StatusOr<v1::ReadBackupResponse> Download(Client& client, std::FILE* file) const {
    ABSL_ASSIGN_OR_RETURN(const auto started, client.Call(start));
    v1::ReadBackupRequest request;
    request.set_backup_id(started.backup_id());
    v1::ReadBackupResponse part;
    while (!part.last()) {
      ABSL_ASSIGN_OR_RETURN(part, client.Call(request));
      const std::string& data = part.data();
      if (std::fwrite(data.data(), 1, data.size(), file) != data.size()) return Failure();
      request.set_offset(request.offset() + data.size());
    }
    return part;
  }

  // Syncs the file, and reads it back from the disk rather than from the kernel's cache.
  absl::Status Verify(std::FILE* file, uint32_t checksum) const {
    if (std::fflush(file) != 0 || fsync(fileno(file)) != 0) return Failure();
    posix_fadvise(fileno(file), 0, 0, POSIX_FADV_DONTNEED);
    if (std::fseek(file, 0, SEEK_SET) != 0) return Failure();
    absl::crc32c_t crc{0};
    std::string block(1 << 20, '\0');
    while (const size_t size = std::fread(block.data(), 1, block.size(), file)) {
      crc = absl::ExtendCrc32c(crc, {block.data(), size});
    }
    if (static_cast<uint32_t>(crc) == checksum) return absl::OkStatus();
    return absl::DataLossError(absl::StrCat(path, " does not read back as the server sent it"));
  }

  absl::Status SyncFolder() const {
    const int folder = open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY);
    if (folder < 0) return Failure();
    const absl::Cleanup done = [folder] { close(folder); };
    return fsync(folder) == 0 ? absl::OkStatus() : Failure();
  }

  absl::Status Failure() const { return absl::ErrnoToStatus(errno, path); }
};

}  // namespace

void AddBackupCommand(CommandLine& commands) {
  commands.Add<Backup>("backup", "Copy one moment of everything that the server stores",
                       {"nightly.backup"});
}

}  // namespace isotrope::cli
