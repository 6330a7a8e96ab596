#include "lib/service/footprint.h"

#include <algorithm>

namespace isotrope::footprint {
namespace {

// A row's header, its place in the map of ids, and its views on the way through the log.
constexpr size_t kRowOverhead = 256;
// The planner trains and measures on at most about this many transformed rows.
constexpr size_t kPlanningRows = 32768;

size_t OfMoments(const Snapshot& snapshot) {
  return snapshot.info->dimension * snapshot.info->dimension * sizeof(double);
}

// Its code, and its links while they grow and when they are done.
size_t OfVertex(const Snapshot& snapshot) { return snapshot.info->dimension / 2 + 512; }

// What a version keeps for each record.
size_t OfIndexedRow(const Snapshot& snapshot, const v1::IndexOptions& index) {
  const size_t dimension = snapshot.info->dimension;
  const std::string& kind = index.kind();
  if (kind == kGraphMethod) return OfVertex(snapshot) + dimension / 4 + 32;
  const bool faiss =
      !kind.empty() && kind != kAutoMethod && kind != kScanMethod && kind != kExactMethod;
  // A FAISS index may hold a copy of the vector, and a graph's links.
  return faiss ? dimension * sizeof(float) + 512 : dimension / 8 + 16;
}

}  // namespace

size_t OfRecord(const Snapshot& snapshot) {
  size_t bytes = 0;
  for (const Shard& shard : snapshot.shards) bytes += shard.bytes() - shard.dead_bytes();
  return bytes / std::max<size_t>(snapshot.count_here(), 1);
}

size_t OfGathered(const Snapshot& snapshot, size_t records) {
  return records * (OfRecord(snapshot.whole()) + kRowOverhead);
}

size_t OfWrite(const Snapshot& snapshot, size_t records, size_t bytes) {
  if (records == 0) return 0;
  size_t row = kRowOverhead;
  for (const auto& [number, version] : snapshot.catalogue->versions) {
    if (version->about.loaded()) row += OfIndexedRow(snapshot, version->about.index());
  }
  // The bytes pass through the store's cache, and moments are copied to be brought up to date.
  return 2 * bytes + records * row + 2 * OfMoments(snapshot);
}

size_t OfSpectrum(const Snapshot& snapshot, size_t threads) {
  // Each thread sums into its own moments. Then come the covariance, the axes and LAPACK's space.
  return std::max<size_t>(threads + 1, 6) * OfMoments(snapshot) + snapshot.count_here() * 80;
}

size_t OfIndex(const Snapshot& snapshot, const v1::IndexOptions& index, size_t threads) {
  const size_t sample = std::min(snapshot.count_here(), kPlanningRows);
  // Codes are made first, and then copied into their partitions.
  return snapshot.count_here() * 2 * OfIndexedRow(snapshot, index) +
         sample * snapshot.info->dimension * sizeof(float) + (threads + 1) * OfMoments(snapshot);
}

size_t OfCompaction(const Snapshot& snapshot, const VectorRoom& room) {
  const size_t rows = snapshot.count_here();
  const size_t of_full_segments =
      (rows - rows % Segment::kRows) * snapshot.info->dimension * sizeof(float);
  return rows * OfRecord(snapshot) - (of_full_segments - std::min(of_full_segments, room.left()));
}

size_t OfGraph(const Snapshot& snapshot) { return 2 * snapshot.count_here() * OfVertex(snapshot); }

}  // namespace isotrope::footprint
