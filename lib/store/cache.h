#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace isotrope {

// A folder of files that only save time. Any of them may be missing, cut short or damaged, so none
// is synced and each carries a checksum. Names are made by the engine, never by a user.
class Cache {
 public:
  // With an empty path nothing is kept.
  explicit Cache(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

  bool enabled() const { return !folder_.empty(); }
  Cache Subfolder(std::string_view name) const { return Cache(enabled() ? folder_ / name : ""); }

  absl::Status Write(std::string_view name, std::string_view bytes) const;
  // Absent unless the file is there and whole.
  std::optional<std::string> Read(std::string_view name) const;
  void Remove(std::string_view name) const;
  // Removes every other file and subfolder.
  void KeepOnly(const std::set<std::string>& names) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace isotrope
