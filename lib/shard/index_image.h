#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/index/graph_index.h"
#include "lib/index/scan_index.h"
#include "lib/linalg/moments.h"
#include "lib/shard/rows.h"

namespace isotrope {

// What indexing worked out for each live row, in the order written. Saved to a cache, it spares a
// restart the matrix products. It holds no row numbers, since a restart gives new ones.
struct IndexImage {
  // Tells a row from every other, including other writes of the same id.
  static uint64_t KeyOf(const Rows& rows, Row row);

  std::string Serialize() const;
  // Absent if the bytes are not those of an image.
  static std::optional<IndexImage> Parse(std::string_view bytes);

  // Drops the entries of rows that have gone since, and the moments if there are any such.
  // Returns the rows of the entries left, which are the first of the live rows.
  std::vector<Row> KeepLive(const Rows& rows);

  void SetGraph(const GraphIndex& index, const Rows& rows);
  // As GraphIndex takes them.
  std::vector<Row> RowsOfVertices(const Rows& rows) const;

  std::vector<uint64_t> keys;
  std::vector<float> inverse_norms;
  ScanIndex::Codes codes;  // Empty unless the plan is a scan.
  std::shared_ptr<const Moments> moments;
  std::shared_ptr<const Graph> graph;  // Null unless the plan has one.
  std::vector<uint64_t> vertex_keys;
};

}  // namespace isotrope
