// Estimates of the most memory that work takes, in bytes, for the budget to judge before it starts.
#pragma once

#include <cstddef>

#include "isotrope/v1/version_service.pb.h"
#include "lib/service/snapshot.h"

namespace isotrope::footprint {

// A typical record, with its vector, text and payload.
size_t OfRecord(const Snapshot& snapshot);

// Holding copies of other nodes' records.
size_t OfGathered(const Snapshot& snapshot, size_t records);

// Writing `records` that take `bytes` in all, with what each loaded version adds to them.
size_t OfWrite(const Snapshot& snapshot, size_t records, size_t bytes);

// Summing the collection's moments and decomposing them.
size_t OfSpectrum(const Snapshot& snapshot, size_t threads);

// Building one version's index and moments.
size_t OfIndex(const Snapshot& snapshot, const v1::IndexOptions& index, size_t threads);

// A copy of the live records.
size_t OfCompaction(const Snapshot& snapshot, const VectorRoom& room);

// Building a graph, and saving it to the cache.
size_t OfGraph(const Snapshot& snapshot);

}  // namespace isotrope::footprint
