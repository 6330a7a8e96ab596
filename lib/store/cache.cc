#include "lib/store/cache.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/strings/str_format.h"
#include "lib/store/checksum.h"

namespace isotrope {
namespace {

constexpr size_t kTrailerBytes = 8;

// Covers the name too, so that one file cannot stand in for another.
std::string TrailerFor(std::string_view name, std::string_view bytes) {
  return absl::StrFormat("%08x", Crc32c({name, bytes}));
}

}  // namespace

absl::Status Cache::Write(std::string_view name, std::string_view bytes) const {
  if (!enabled()) return absl::OkStatus();
  std::error_code ignored;  // Opening the file fails then.
  namespace fs = std::filesystem;
  for (fs::path folder; const fs::path& part : folder_) {
    folder /= part;
    if (fs::create_directory(folder, ignored))
      fs::permissions(folder, fs::perms::owner_all, ignored);
  }
  std::ofstream file(folder_ / name, std::ios::binary);
  if (file)
    fs::permissions(folder_ / name, fs::perms::owner_read | fs::perms::owner_write, ignored);
  if (file << bytes << TrailerFor(name, bytes) << std::flush) return absl::OkStatus();
  absl::Status status = absl::ErrnoToStatus(errno, (folder_ / name).string());
  Remove(name);  // The disk may be full.
  return status;
}

std::optional<std::string> Cache::Read(std::string_view name) const {
  std::error_code error;
  const size_t size = enabled() ? std::filesystem::file_size(folder_ / name, error) : 0;
  if (error || size < kTrailerBytes) return std::nullopt;
  std::string bytes(size - kTrailerBytes, '\0');
  std::string trailer(kTrailerBytes, '\0');
  std::ifstream file(folder_ / name, std::ios::binary);
  file.read(bytes.data(), std::ssize(bytes)).read(trailer.data(), std::ssize(trailer));
  if (trailer != TrailerFor(name, bytes)) return std::nullopt;
  return bytes;
}

void Cache::Remove(std::string_view name) const {
  std::error_code ignored;
  if (enabled()) std::filesystem::remove(folder_ / name, ignored);
}

void Cache::KeepOnly(const std::set<std::string>& names) const {
  if (!enabled()) return;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!names.contains(entry->path().filename())) std::filesystem::remove_all(*entry, error);
  }
}

}  // namespace isotrope
