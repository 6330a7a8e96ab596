#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/base/matrix.h"
#include "lib/index/graph.h"
#include "lib/index/search_parameters.h"
#include "lib/simd/rotation.h"

namespace isotrope {

// Inner-product search over some rows' unit vectors by a walk through a Graph, after which a Judge
// scores those that look good. Immutable. Deleted rows still lead the way to others.
class GraphIndex {
 public:
  // The transformed vectors of some rows. It is called in parallel, and takes `cost` for each.
  using Reader = absl::FunctionRef<Matrix(std::span<const Row>)>;

  // `rows` are in random order, and there is at least one. Those that lie far from the rest cannot
  // be coded well, and are left out.
  static absl::StatusOr<GraphIndex> Build(size_t dimension, std::vector<Row> rows, Reader read,
                                          size_t cost, Task& task);

  // `rows` has each vertex's row, or kNoRow where that has gone.
  GraphIndex(size_t dimension, std::shared_ptr<const Graph> graph, std::vector<Row> rows);

  // The best allowed rows for the parameters' query `number`. Absent if the walk got too long, or
  // found fewer than k: a scan then does better.
  std::optional<TopK> Search(std::span<const float> query, size_t number, size_t k,
                             const SearchParameters& parameters) const;

  const std::shared_ptr<const Graph>& graph() const { return graph_; }
  std::span<const Row> rows() const { return rows_; }
  size_t bytes() const { return graph_->bytes() + rows_.size() * sizeof(Row); }

 private:
  simd::Rotation rotation_;
  std::shared_ptr<const Graph> graph_;
  std::vector<Row> rows_;
  bool has_gaps_;
};

}  // namespace isotrope
