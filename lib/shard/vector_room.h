#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <utility>

#include "lib/base/mapping.h"

namespace isotrope {

// The memory that full segments' vectors may take. Those beyond it are mapped from files: a search
// reads only a few dozen vectors, so they need not stay resident. The others are not, because huge
// pages are quicker, and a file would be a second write of every record. Thread-safe.
class VectorRoom : public std::enable_shared_from_this<VectorRoom> {
 public:
  VectorRoom(size_t bytes, std::filesystem::path folder)
      : bytes_(bytes), folder_(std::move(folder)) {}

  // Leaves `vectors` in memory for as long as the result lives, or moves them to a file.
  std::shared_ptr<void> Settle(Mapping& vectors);

  // More room while the result lives, for a copy of vectors that are about to be freed.
  std::shared_ptr<void> Lend(size_t bytes);

  size_t left() const {
    const size_t taken = taken_;
    return std::max(bytes_ + lent_, taken) - taken;
  }

 private:
  const size_t bytes_;
  const std::filesystem::path folder_;
  std::atomic<size_t> taken_ = 0;
  std::atomic<size_t> lent_ = 0;
};

}  // namespace isotrope
