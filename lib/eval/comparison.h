// Turns what variants found into the figures and comparisons of a report.
#pragma once

#include <map>
#include <span>

#include "absl/status/statusor.h"
#include "isotrope/v1/evaluation_service.pb.h"
#include "lib/base/task.h"
#include "lib/eval/metrics.h"
#include "lib/eval/norms.h"
#include "lib/eval/ranking.h"

namespace isotrope::eval {

// How one variant did on a testbed.
struct Outcome {
  // By exact search.
  static absl::StatusOr<Outcome> Of(const Contender& contender, const Testbed& testbed, size_t k,
                                    Task& task);

  std::shared_ptr<const Library> library;  // Where it was found.
  Rankings rankings;
  std::map<v1::Metric, Values> values;  // Of the metrics that the testbed can give.
};

// Fills in the report's variants, one for each outcome, by its measure and confidence.
void Describe(const Testbed& testbed, std::span<const Outcome> outcomes, bool with_queries,
              v1::Report& report);

// What `served`, which an index found, loses against the exact outcome.
v1::IndexLoss LossOf(const Rankings& served, const Outcome& exact, const Testbed& testbed,
                     const v1::Measure& measure);

}  // namespace isotrope::eval
