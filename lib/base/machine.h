// What this process may use: the machine's resources, or less if its cgroup says so.
#pragma once

#include <cstddef>
#include <filesystem>

namespace isotrope {

// Both read cgroups of version 1 and 2, from /proc and /sys under `root`.

// A share of a core counts as a whole one.
size_t UsableCores(const std::filesystem::path& root = "/");
size_t UsableMemory(const std::filesystem::path& root = "/");

// The memory that this process holds now, without the mapped files that the kernel can drop.
size_t ResidentMemory();

}  // namespace isotrope
