#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/index/links.h"
#include "lib/simd/level_codes.h"

namespace isotrope {

// Coded vectors, each of which points at near ones in many directions, as in Vamana. Sparser graphs
// over the first few lead a walk to its neighbourhood, so vertices must be in random order.
// Immutable.
class Graph {
 public:
  // `as_written` has the vertices in the order of their records. The result does not depend on the
  // number of threads.
  static absl::StatusOr<std::shared_ptr<const Graph>> Build(std::unique_ptr<simd::LevelCodes> codes,
                                                            std::span<const Vertex> as_written,
                                                            Task& task);

  void AppendTo(std::string& bytes) const;
  // Takes what AppendTo() wrote. Null if it is something else.
  static std::shared_ptr<const Graph> Take(std::string_view& bytes);

  // The sparsest is the first, and has vertex 0.
  std::span<const std::unique_ptr<Links>> layers() const { return layers_; }

  // Of vertices with the same code only the first is linked, or they would fill each other's
  // places. This gives the next one, or zero.
  Vertex TwinOf(Vertex vertex) const { return twins_.empty() ? 0 : twins_[vertex]; }

  const simd::LevelCodes& codes() const { return *codes_; }
  size_t bytes() const;

 private:
  class Builder;

  // The vertices and the degree of each layer, the sparsest first.
  static std::vector<std::pair<size_t, size_t>> LayersFor(size_t vertices);

  std::unique_ptr<simd::LevelCodes> codes_;
  std::vector<Vertex> twins_;  // Empty if there are none.
  std::vector<std::unique_ptr<Links>> layers_;
};

}  // namespace isotrope
