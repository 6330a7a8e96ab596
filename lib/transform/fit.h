#pragma once

#include <cstddef>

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
};

// How the rows of a fit must be summed for `spec`.
inline Scaling ScalingFor(const Spec& spec) {
  return spec.normalize ? Scaling::kUnitLength : Scaling::kAsGiven;
}

// The costly half of a fit. One result serves every spec of the same kind and scaling, and abtt,
// zca and pca can share theirs. FailedPrecondition: fewer than two distinct rows.
absl::StatusOr<Spectrum> SpectrumFor(const Spec& spec, const Moments& moments);

// `lengths` are those of the rows as written. `spec` is not raw, which needs no fit.
// FailedPrecondition: the rows span too few directions for the spec.
absl::StatusOr<FittedTransform> Fit(const Spec& spec, const Spectrum& spectrum,
                                    LengthRange lengths);

}  // namespace isotrope
