#include "lib/base/mapping.h"

#include <sys/mman.h>

#include <new>

namespace isotrope {

Mapping::Mapping(size_t bytes)
    : address_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      bytes_(bytes) {
  if (address_ == MAP_FAILED) throw std::bad_alloc();
  // Rescoring reads rows at random, and with small pages each read would also miss the TLB.
  madvise(address_, bytes_, MADV_HUGEPAGE);
}

Mapping::~Mapping() { munmap(address_, bytes_); }

}  // namespace isotrope
