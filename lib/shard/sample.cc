#include "lib/shard/sample.h"

#include <algorithm>
#include <limits>

#include "lib/base/hash.h"

namespace isotrope {

std::vector<Drawn> DrawSample(const Rows& rows, const RowSet& among, size_t size, uint64_t seed) {
  const uint64_t salt = Random(seed).Next();
  std::vector<Drawn> drawn;
  uint64_t highest = std::numeric_limits<uint64_t>::max();
  const auto keep_lowest = [&] {
    if (drawn.size() <= size) return;
    std::ranges::nth_element(drawn, drawn.begin() + static_cast<ptrdiff_t>(size), {},
                             &Drawn::ticket);
    highest = drawn[size].ticket;
    drawn.resize(size);
  };
  for (const Row row : among) {
    const uint64_t ticket = Mix(rows.lineage(row).id_hash ^ salt);
    if (ticket <= highest) drawn.push_back({ticket, row});
    if (drawn.size() / 2 > size) keep_lowest();
  }
  keep_lowest();
  std::ranges::sort(drawn, {}, &Drawn::ticket);
  return drawn;
}

std::vector<VectorRef> SampleVectors(const Rows& rows, size_t size, uint64_t seed) {
  std::vector<VectorRef> vectors;
  for (const Drawn& drawn : DrawSample(rows, rows.live(), size, seed)) {
    vectors.push_back(rows.vector(drawn.row));
  }
  return vectors;
}

}  // namespace isotrope
