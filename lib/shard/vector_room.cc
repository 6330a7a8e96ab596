#include "lib/shard/vector_room.h"

#include "absl/log/log.h"

namespace isotrope {

std::shared_ptr<void> VectorRoom::Settle(Mapping& vectors) {
  const size_t bytes = vectors.bytes();
  if (bytes > left()) {
    const absl::Status moved = vectors.MoveToFile(folder_);
    if (moved.ok()) return nullptr;
    LOG_EVERY_N_SEC(WARNING, 60) << "vectors stay in memory: " << moved.message();
  }
  taken_ += bytes;
  return {this, [self = shared_from_this(), bytes](void*) { self->taken_ -= bytes; }};
}

std::shared_ptr<void> VectorRoom::Lend(size_t bytes) {
  lent_ += bytes;
  return {this, [self = shared_from_this(), bytes](void*) { self->lent_ -= bytes; }};
}

}  // namespace isotrope
