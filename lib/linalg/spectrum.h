#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/linalg/moments.h"

namespace isotrope {

// The mean and covariance (divisor n - 1) of some rows, as variances along axes.
struct Spectrum {
  // Each is FailedPrecondition unless there are two distinct rows.
  //
  // Along the coordinates, in their order. `axes` stays empty.
  static absl::StatusOr<Spectrum> OfCoordinates(const Moments& moments);
  // Along the principal axes, widest first, but without computing the axes themselves.
  static absl::StatusOr<Spectrum> OfEigenvalues(const Moments& moments);
  // Along the principal axes, widest first.
  static absl::StatusOr<Spectrum> OfPrincipalAxes(const Moments& moments);

  // The same rows along the axes that turn `noise` into the identity and leave the rows
  // uncorrelated. Each variance is then a multiple of the noise's, and the axes are not unit.
  // Both spectra are of principal axes, and no variance of `noise` is zero.
  absl::StatusOr<Spectrum> RelativeTo(const Spectrum& noise) const;

  size_t dimension() const { return mean.size(); }

  size_t rows = 0;
  std::vector<double> mean;
  std::vector<double> variances;  // Exactly zero where rounding error could explain them.
  std::vector<double> axes;       // Column-major, one unit column for each variance.
  size_t rank = 0;                // How many variances are not zero.
};

}  // namespace isotrope
