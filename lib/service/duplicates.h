#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "isotrope/v1/evaluation_service.pb.h"
#include "lib/service/snapshot.h"

namespace isotrope {

struct DuplicateOptions {
  double min_cosine = 1;
  size_t limit = 0;
  bool exact = false;
};

// The closest `limit` pairs at or above the threshold, found by searching for each record. It fills
// in the pairs' ids and cosines, and `truncated`.
absl::StatusOr<v1::Duplicates> FindClosePairs(const Snapshot& records, const Version& version,
                                              const DuplicateOptions& options, Task& task);

}  // namespace isotrope
