#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/linalg/moments.h"
#include "lib/linalg/spectrum.h"
#include "lib/transform/fit.h"

namespace isotrope {

// What labelled queries teach a fit.
struct Lessons {
  // Empty where the queries are records.
  std::vector<double> query_mean;
  // Of (a - b) / sqrt(2) over related pairs, so that its covariance is one vector's noise.
  Moments differences{0};
  // How many of those differences are independent, at most.
  size_t independent = 0;
};

// A fit, and the axes that its gains refer to.
struct Fitted : FittedTransform {
  std::shared_ptr<const Spectrum> spectrum;
};

// Fits any number of specs to the same rows, and decomposes each covariance once. The specs must
// have the scaling that the moments and the lessons were summed with. Not thread-safe.
class Fitter {
 public:
  Fitter(std::shared_ptr<const Moments> moments, LengthRange lengths)
      : moments_(std::move(moments)), lengths_(lengths) {}

  // Replaces what specs that need labels learn from.
  void Teach(Lessons lessons);

  // `spec` is not raw. FailedPrecondition: too few rows or lessons for it.
  absl::StatusOr<Fitted> Fit(Spec spec);

  absl::StatusOr<std::shared_ptr<const Spectrum>> PrincipalAxes() {
    return SpectrumOf({.kind = TransformKind::kPca});
  }

 private:
  absl::StatusOr<std::shared_ptr<const Spectrum>> SpectrumOf(const Spec& spec);
  // The rows relative to the regularised noise. Resolves the shrinkage.
  absl::StatusOr<std::shared_ptr<const Spectrum>> Discriminants(Regularisation& regularisation,
                                                                double& condition_number);

  std::shared_ptr<const Moments> moments_;
  LengthRange lengths_;
  std::shared_ptr<const Spectrum> coordinates_;
  std::shared_ptr<const Spectrum> principal_axes_;
  Lessons lessons_;
  std::optional<Spectrum> noise_;
  // By the noise's regularised variances.
  std::map<std::vector<double>, std::shared_ptr<const Spectrum>> discriminants_;
};

}  // namespace isotrope
