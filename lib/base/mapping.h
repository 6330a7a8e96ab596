#pragma once

#include <cstddef>

namespace isotrope {

// Zeroed memory that never moves, and takes up space only where it has been written.
class Mapping {
 public:
  explicit Mapping(size_t bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  template <typename T>
  T* As() const {
    return static_cast<T*>(address_);
  }

 private:
  void* address_;
  size_t bytes_;
};

}  // namespace isotrope
