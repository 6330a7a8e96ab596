// Each large index's image in a collection's cache, so that a restart need not build it again.
#pragma once

#include <cstddef>
#include <optional>

#include "absl/status/status.h"
#include "lib/base/task.h"
#include "lib/service/snapshot.h"
#include "lib/shard/index_image.h"
#include "lib/store/cache.h"

namespace isotrope {

// For the shard that `next` is about to get. Absent unless one was saved for this very plan, and
// for this shard of as many.
std::optional<IndexImage> ReadIndexImage(const Cache& cache, const Snapshot& next,
                                         VersionNumber number, size_t shards);

bool HasUnsavedIndexes(const Snapshot& snapshot);

// Saves the images that lag far behind, and removes those that no loaded version can use.
absl::Status SaveIndexImages(const Cache& cache, const Snapshot& snapshot, Task& task);

}  // namespace isotrope
