#include "lib/shard/index_image.h"

#include <algorithm>
#include <bit>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "lib/base/arrays.h"
#include "lib/base/hash.h"

namespace isotrope {
namespace {

// `array` has the same number of values for each of `entries`. `places` rise.
template <typename T>
void KeepPlaces(std::vector<T>& array, size_t entries, std::span<const size_t> places) {
  const size_t width = array.size() / entries;
  for (size_t i = 0; i < places.size(); ++i) {
    for (size_t j = 0; j < width; ++j) array[i * width + j] = array[places[i] * width + j];
  }
  array.resize(places.size() * width);
}

}  // namespace

uint64_t IndexImage::KeyOf(const Rows& rows, Row row) {
  const Lineage& lineage = rows.lineage(row);
  return Mix(lineage.id_hash ^ Mix(lineage.revision)) ^
         std::bit_cast<uint32_t>(rows.vector(row).inverse_length);
}

std::string IndexImage::Serialize() const {
  std::string bytes;
  AppendArray<uint64_t>(keys, bytes);
  AppendArray<float>(inverse_norms, bytes);
  AppendArray<uint32_t>(codes.partitions, bytes);
  AppendArray<SignCode>(codes.codes, bytes);
  AppendArray<uint8_t>(codes.bits, bytes);
  AppendArray(moments->sum(), bytes);
  AppendArray(moments->gram(), bytes);
  AppendArray<uint64_t>(vertex_keys, bytes);
  if (graph != nullptr) graph->AppendTo(bytes);
  return bytes;
}

std::optional<IndexImage> IndexImage::Parse(std::string_view bytes) {
  IndexImage image;
  std::vector<double> sum;
  std::vector<double> gram;
  if (!TakeArray(bytes, image.keys) || !TakeArray(bytes, image.inverse_norms) ||
      !TakeArray(bytes, image.codes.partitions) || !TakeArray(bytes, image.codes.codes) ||
      !TakeArray(bytes, image.codes.bits) || !TakeArray(bytes, sum) || !TakeArray(bytes, gram) ||
      !TakeArray(bytes, image.vertex_keys)) {
    return std::nullopt;
  }
  if (sum.empty() || gram.size() != sum.size() * sum.size()) return std::nullopt;
  if (!image.vertex_keys.empty()) image.graph = Graph::Take(bytes);
  image.moments = std::make_shared<Moments>(
      Moments::FromParts(std::ssize(image.keys), std::move(sum), std::move(gram)));
  return image;
}

void IndexImage::SetGraph(const GraphIndex& index, const Rows& rows) {
  graph = index.graph();
  for (const Row row : index.rows()) vertex_keys.push_back(row == kNoRow ? 0 : KeyOf(rows, row));
}

std::vector<Row> IndexImage::RowsOfVertices(const Rows& rows) const {
  absl::flat_hash_map<uint64_t, Row> by_key(rows.count());
  for (const Row row : rows.live()) by_key[KeyOf(rows, row)] = row;
  std::vector<Row> found;
  for (const uint64_t key : vertex_keys) {
    const auto entry = by_key.find(key);
    found.push_back(entry == by_key.end() ? kNoRow : entry->second);
  }
  return found;
}

std::vector<Row> IndexImage::KeepLive(const Rows& rows) {
  std::vector<Row> kept;
  std::vector<size_t> places;
  auto next = keys.begin();
  for (const Row row : rows.live()) {
    next = std::find(next, keys.end(), KeyOf(rows, row));
    if (next == keys.end()) break;
    kept.push_back(row);
    places.push_back(next++ - keys.begin());
  }
  if (const size_t entries = keys.size(); kept.size() < entries) {
    moments = nullptr;  // The vectors to subtract have gone with their rows.
    KeepPlaces(keys, entries, places);
    KeepPlaces(inverse_norms, entries, places);
    KeepPlaces(codes.partitions, entries, places);
    KeepPlaces(codes.codes, entries, places);
    KeepPlaces(codes.bits, entries, places);
  }
  return kept;
}

}  // namespace isotrope
