// Tuning on a budget: a search over the continuous options, one trial at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "isotrope/v1/evaluation_service.pb.h"
#include "lib/eval/sweep.h"
#include "lib/transform/fitter.h"

namespace isotrope::eval {

struct Exploration {
  size_t budget = 0;
  v1::TuneStrategy strategy = v1::TUNE_STRATEGY_UNSPECIFIED;
  uint64_t seed = 0;
  bool separate_queries = false;  // They are not records.
};

// Adds up to `budget` entrants to a sweep of `testbed`, each scored exactly.
absl::Status Explore(const Exploration& options, const Testbed& testbed, Fitter& fitter,
                     Sweep& sweep, Task& task);

}  // namespace isotrope::eval
