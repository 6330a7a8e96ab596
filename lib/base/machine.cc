#include "lib/base/machine.h"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"

namespace isotrope {
namespace {

// The folders of this process's cgroup and of those above it, whose limits all apply.
std::vector<std::filesystem::path> Cgroups(const std::filesystem::path& root,
                                           std::string_view controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // NUMBER:CONTROLLERS:PATH. Version 2 names no controllers.
    const std::vector<std::string_view> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    const std::vector<std::string_view> controllers = absl::StrSplit(parts[1], ',');
    if (!parts[1].empty() && std::ranges::count(controllers, controller) == 0) continue;
    folders.push_back(root / "sys/fs/cgroup" / parts[1]);
    for (const auto& step : std::filesystem::path(parts[2]).relative_path()) {
      folders.push_back(folders.back() / step);
    }
  }
  return folders;
}

// The number at `position` in a file. Zero if it is missing, or is "max" or -1 for no limit.
size_t NumberIn(const std::filesystem::path& path, int position = 0) {
  std::ifstream file(path);
  int64_t number = 0;
  for (int i = 0; i <= position; ++i) file >> number;
  return file && number > 0 ? number : 0;
}

}  // namespace

size_t UsableCores(const std::filesystem::path& root) {
  size_t cores = omp_get_num_procs();
  const auto limit = [&](size_t quota, size_t period) {
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  };
  for (const auto& folder : Cgroups(root, "cpu")) {
    limit(NumberIn(folder / "cpu.max"), NumberIn(folder / "cpu.max", 1));
    limit(NumberIn(folder / "cpu.cfs_quota_us"), NumberIn(folder / "cpu.cfs_period_us"));
  }
  return cores;
}

size_t UsableMemory(const std::filesystem::path& root) {
  size_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const auto& folder : Cgroups(root, "memory")) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (const size_t limit = NumberIn(folder / file)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

size_t ResidentMemory() {
  size_t mapped = 0;
  size_t resident = 0;
  size_t of_files = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> of_files;
  return (resident - of_files) * sysconf(_SC_PAGESIZE);
}

}  // namespace isotrope
