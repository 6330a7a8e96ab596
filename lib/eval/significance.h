#pragma once

#include <span>
#include <vector>

#include "isotrope/v1/evaluation.pb.h"
#include "lib/eval/metrics.h"

namespace isotrope::eval {

// Each of `variants` less `reference`, by the paired t-test. The p-values have Holm's correction
// and the intervals Bonferroni's, so the chance of any false claim is at most 1 - confidence.
std::vector<v1::PairedDifference> Compare(v1::Metric metric, const Values& reference,
                                          std::span<const Values> variants, double confidence);

inline v1::PairedDifference Compare(v1::Metric metric, const Values& reference,
                                    const Values& variant, double confidence) {
  return Compare(metric, reference, {&variant, 1}, confidence).front();
}

// A pass comes first: a loss that is certain but within `max_loss` was allowed on purpose.
v1::Verdict Judge(const v1::PairedDifference& difference, double max_loss);

}  // namespace isotrope::eval
