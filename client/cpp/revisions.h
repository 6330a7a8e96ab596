#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace isotrope {

// The newest revision seen of each collection. Thread-safe.
class Revisions {
 public:
  // Zero for a collection that has not been seen.
  uint64_t Newest(std::string_view collection) const {
    const std::scoped_lock lock(mutex_);
    const auto found = newest_.find(collection);
    return found == newest_.end() ? 0 : found->second;
  }

  void Observe(std::string_view collection, uint64_t revision) {
    const std::scoped_lock lock(mutex_);
    uint64_t& newest = newest_[collection];
    if (revision > newest) newest = revision;
  }

  void Forget(std::string_view collection) {
    const std::scoped_lock lock(mutex_);
    newest_.erase(collection);
  }

 private:
  // Abseil's would not link into a program that is built without NDEBUG.
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, uint64_t> newest_;
};

}  // namespace isotrope
