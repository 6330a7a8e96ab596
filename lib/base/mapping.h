#pragma once

#include <cstddef>
#include <filesystem>

#include "absl/status/status.h"

namespace isotrope {

// Zeroed memory that never moves, and takes up space only where it has been written.
class Mapping {
 public:
  explicit Mapping(size_t bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  // Puts a nameless file in `folder` in its place, so that the kernel may drop and reread its
  // pages. Others may be reading, but nothing can write any more. After a failure it is as before.
  absl::Status MoveToFile(const std::filesystem::path& folder);

  size_t bytes() const { return bytes_; }

  template <typename T>
  T* As() const {
    return static_cast<T*>(address_);
  }

 private:
  void* address_;
  size_t bytes_;
};

}  // namespace isotrope
