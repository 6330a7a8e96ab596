#include "lib/service/memory_budget.h"

#include <malloc.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "lib/base/machine.h"

namespace isotrope {
namespace {

constexpr size_t kPassingAllowance = 32 << 20;
constexpr size_t kFreeingAllowance = 256 << 20;
constexpr std::chrono::milliseconds kTrimInterval{200};

std::string Mebibytes(size_t bytes) { return absl::StrCat((bytes + (1 << 20) - 1) >> 20, " MiB"); }

}  // namespace

MemoryBudget::MemoryBudget(size_t limit) : limit_(limit > 0 ? limit : UsableMemory() / 5 * 4) {}

size_t MemoryBudget::HeldIfOver() {
  size_t held = ResidentMemory();
  // The allocator keeps freed pages for itself, and asking for them back is slow.
  const auto now = std::chrono::steady_clock::now();
  if (held + reserved_ > limit_ && now >= next_trim_.load()) {
    next_trim_ = now + kTrimInterval;
    malloc_trim(0);
    held = ResidentMemory();
  }
  return held + reserved_ > limit_ ? held : 0;
}

absl::Status Reservation::Add(size_t bytes, std::string_view what) {
  if (bytes == 0) return absl::OkStatus();
  // Counted before the check, so that two cannot both take the last of the room.
  bytes_ += bytes;
  const size_t others = budget_.reserved_.fetch_add(bytes);
  if (need_ == Need::kPassing && budget_.passing_.fetch_add(bytes) + bytes <= kPassingAllowance) {
    return absl::OkStatus();
  }
  if (need_ == Need::kFreeing && bytes_ <= kFreeingAllowance) return absl::OkStatus();
  const size_t held = budget_.HeldIfOver();
  if (held == 0) return absl::OkStatus();

  Release(bytes);
  ++budget_.refusals_;
  return absl::ResourceExhaustedError(
      absl::StrCat(what, " needs about ", Mebibytes(bytes), ", but ", Mebibytes(held + others),
                   " of the memory budget of ", Mebibytes(budget_.limit_),
                   " is in use; delete records, unload versions or raise --memory"));
}

void Reservation::Release(size_t bytes) {
  bytes_ -= bytes;
  budget_.reserved_ -= bytes;
  if (need_ == Need::kPassing) budget_.passing_ -= bytes;
}

}  // namespace isotrope
