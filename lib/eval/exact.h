// Exact cosines under a transform that has no index, and need not be a version.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/eval/norms.h"
#include "lib/eval/ranking.h"
#include "lib/eval/testbed.h"

namespace isotrope::eval {

// Each query's best `depth` documents.
absl::StatusOr<Rankings> RankAll(const Contender& contender, const Testbed& testbed, size_t depth,
                                 Task& task);

// The same among each query's own list of rows, which the contender's norms must cover.
absl::StatusOr<Rankings> RankAmong(const Contender& contender, const Testbed& testbed,
                                   std::span<const std::vector<Row>> lists, size_t depth,
                                   Task& task);

// The cosine of each pair.
absl::StatusOr<std::vector<double>> PairCosines(const Transform& transform, const Testbed& testbed,
                                                Task& task);

}  // namespace isotrope::eval
