#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/index/links.h"
#include "lib/index/walk.h"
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

  // As Walk::Run(), from the right places.
  bool Search(const simd::LevelCodes::Query& query, const Walk::Limits& limits, Walk& walk) const;
  bool Resume(const simd::LevelCodes::Query& query, std::span<const Vertex> starts,
              const Walk::Limits& limits, Walk& walk) const {
    return walk.Resume(*layers_.back(), *codes_, query, starts, limits);
  }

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
