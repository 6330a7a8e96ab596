#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/index/links.h"
#include "lib/index/walk.h"
#include "lib/simd/level_codes.h"

namespace isotrope {

// A graph in which each vertex points at near ones in many directions (Subramanya and others,
// 2019), under sparser ones over the first few vertices, which lead a walk to its neighbourhood.
// Vertices must be in random order. Immutable.
class Graph {
 public:
  // The result depends on the codes alone, not on the number of threads.
  static absl::StatusOr<Graph> Build(const simd::LevelCodes& codes, size_t vertices, Task& task);

  // As Walk::Run(), from the right places.
  bool Search(const simd::LevelCodes& codes, const simd::LevelCodes::Query& query,
              const Walk::Limits& limits, Walk& walk) const;

  size_t bytes() const;

 private:
  class Builder;

  std::vector<std::unique_ptr<Links>> layers_;  // The sparsest first.
};

}  // namespace isotrope
