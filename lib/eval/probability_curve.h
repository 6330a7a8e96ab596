// From z to the probability of relevance, and back.
#pragma once

#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "isotrope/v1/probability_service.pb.h"
#include "lib/kernel/logistic_curve.h"

namespace isotrope::eval {

// Fills in the points, the counts and the calibration error. Each hit's group is its query.
// FailedPrecondition: too few hits, or too few of either class. InvalidArgument: a bad width.
absl::StatusOr<v1::ProbabilityCurve> FitProbabilityCurve(std::span<const kernel::Event> hits,
                                                         std::optional<double> width);

double ProbabilityAt(const v1::ProbabilityCurve& curve, double z);

// The least z with that probability: minus infinity if every z has it, and infinity if none does.
double ZReaching(const v1::ProbabilityCurve& curve, double probability);

}  // namespace isotrope::eval
