#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lib/shard/rows.h"

namespace isotrope {

struct Drawn {
  uint64_t ticket;
  Row row;
};

// A uniform sample: the `size` members of `among` with the lowest tickets, lowest first. A ticket
// is a hash of the seed and the id, so the sample does not depend on the order of writes, and the
// lowest tickets of several shards' samples are the sample of their union.
std::vector<Drawn> DrawSample(const Rows& rows, const RowSet& among, size_t size, uint64_t seed);

// The vectors of that sample of all live rows.
std::vector<VectorRef> SampleVectors(const Rows& rows, size_t size, uint64_t seed);

}  // namespace isotrope
