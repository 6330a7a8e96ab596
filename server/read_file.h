#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "absl/status/statusor.h"

namespace isotrope {

// For the small files that settings name.
inline absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, path.string());
  if (std::filesystem::is_directory(path)) return absl::ErrnoToStatus(EISDIR, path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace isotrope
