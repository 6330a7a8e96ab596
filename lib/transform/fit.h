#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/linalg/moments.h"
#include "lib/linalg/spectrum.h"
#include "lib/transform/spec.h"
#include "lib/transform/transform.h"

namespace isotrope {

struct FittedTransform {
  Transform transform;
  Spec spec;  // With the shrinkage that was used.
  // The largest variance that W divides by over the smallest; 1 if it divides by none.
  double condition_number = 1;
  // Up to a rotation, W stretches each of the spectrum's axes by its gain. Empty where it acts
  // along the coordinates.
  std::vector<double> gains;
};

// How the rows of a fit must be summed for `spec`.
inline Scaling ScalingFor(const Spec& spec) {
  return spec.normalize ? Scaling::kUnitLength : Scaling::kAsGiven;
}

// The costly half of a fit. One result serves every spec of the same kind and scaling, and abtt,
// zca and pca can share theirs. FailedPrecondition: fewer than two distinct rows.
absl::StatusOr<Spectrum> SpectrumFor(const Spec& spec, const Moments& moments);

// `lengths` are those of the rows as written. `spec` is not raw, which needs no fit.
// For kWithin, `spectrum` is relative to the noise. `query_mean` may be empty.
// FailedPrecondition: the rows span too few directions for the spec.
absl::StatusOr<FittedTransform> Fit(const Spec& spec, const Spectrum& spectrum, LengthRange lengths,
                                    std::span<const double> query_mean = {});

}  // namespace isotrope
