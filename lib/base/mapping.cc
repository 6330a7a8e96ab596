#include "lib/base/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <new>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"

namespace isotrope {

Mapping::Mapping(size_t bytes)
    : address_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      bytes_(bytes) {
  if (address_ == MAP_FAILED) throw std::bad_alloc();
  // Rescoring reads rows at random, and with small pages each read would also miss the TLB.
  madvise(address_, bytes_, MADV_HUGEPAGE);
}

absl::Status Mapping::MoveToFile(const std::filesystem::path& folder) {
  const int file = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (file < 0) return absl::ErrnoToStatus(errno, folder.string());
  const absl::Cleanup close_it = [file] { close(file); };
  for (size_t done = 0; done < bytes_;) {
    const ssize_t written = write(file, As<char>() + done, bytes_ - done);
    if (written < 0) return absl::ErrnoToStatus(errno, folder.string());
    done += written;
  }
  // Mapped elsewhere first, since a fixed mapping that fails may have removed the old one.
  void* mapped = mmap(nullptr, bytes_, PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) return absl::ErrnoToStatus(errno, folder.string());
  PCHECK(mremap(mapped, bytes_, bytes_, MREMAP_MAYMOVE | MREMAP_FIXED, address_) == address_);
  return absl::OkStatus();
}

Mapping::~Mapping() { munmap(address_, bytes_); }

}  // namespace isotrope
