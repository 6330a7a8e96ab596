#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "lib/base/matrix.h"
#include "lib/index/search_parameters.h"
#include "lib/transform/transform.h"

namespace isotrope {

inline constexpr std::string_view kExactMethod = "exact";
inline constexpr std::string_view kScanMethod = "scan";
inline constexpr std::string_view kGraphMethod = "graph";  // With a scan behind it.

// How a version searches. It is stored, so that a restart builds an index with the same answers.
struct Plan {
  bool scans() const { return method == kScanMethod || method == kGraphMethod; }

  std::string method{kExactMethod};  // One of those above, or a FAISS factory string.
  uint64_t revision = 0;  // When it was made. A graph or FAISS index holds no later rows.
  Matrix centres;         // Of the scan's partitions.
  Effort effort;
  size_t rows = 0;  // How many the effort was measured on.
  bool tried_graph = false;
};

// All that a shard needs to know of a version.
struct Recipe {
  std::shared_ptr<const Transform> transform;
  std::shared_ptr<const Plan> plan;
};

}  // namespace isotrope
