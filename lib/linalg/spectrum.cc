#include "lib/linalg/spectrum.h"

#include <algorithm>

#include "lib/base/errors.h"
#include "lib/linalg/eigen.h"

// Divide and conquer: ten times faster than Eigen's own solver at 1,536 dimensions. Declared here
// because lapacke.h and Eigen's BLAS declarations disagree about the other routines.
extern "C" int LAPACKE_dsyevd(int layout, char job, char triangle, int size, double* matrix,
                              int stride, double* eigenvalues);

namespace isotrope {
namespace {

constexpr int kColumnMajor = 102;

// Rounding to float32 alone leaves a variance of about 1e-15 of the mean squared length.
constexpr double kNoiseShare = 1e-13;

absl::StatusOr<Spectrum> Settle(Spectrum spectrum, const Moments& moments) {
  const double noise = kNoiseShare * moments.Trace() / static_cast<double>(moments.count());
  std::ranges::replace_if(spectrum.variances, [&](double v) { return v <= noise; }, 0.0);
  spectrum.rank = std::ranges::count_if(spectrum.variances, [](double v) { return v > 0; });
  if (spectrum.rank == 0) {
    return Unmet("too few distinct rows: all ", moments.count(),
                 " are the same vector, and at least 2 must differ");
  }
  return spectrum;
}

// Sets the variances, and the axes if asked, from the lower triangle of `covariance`.
absl::Status Diagonalise(Eigen::MatrixXd covariance, bool with_axes, Spectrum& spectrum) {
  const int size = static_cast<int>(covariance.rows());
  if (LAPACKE_dsyevd(kColumnMajor, with_axes ? 'V' : 'N', 'L', size, covariance.data(), size,
                     spectrum.variances.data()) != 0) {
    return absl::InternalError("the eigendecomposition did not converge");
  }
  std::ranges::reverse(spectrum.variances);
  if (with_axes) {
    spectrum.axes.resize(covariance.size());
    AsEigen(spectrum.axes, size) = covariance.rowwise().reverse();
  }
  return absl::OkStatus();
}

absl::StatusOr<Spectrum> Decompose(const Moments& moments, bool with_axes) {
  ABSL_ASSIGN_OR_RETURN(Spectrum spectrum, Spectrum::OfCoordinates(moments));
  const int size = static_cast<int>(moments.dimension());
  const auto n = static_cast<double>(moments.count());
  const auto mean = AsEigen(spectrum.mean);
  ABSL_RETURN_IF_ERROR(
      Diagonalise((AsEigen(moments.gram(), size) - n * mean * mean.transpose()) / (n - 1),
                  with_axes, spectrum));
  return Settle(std::move(spectrum), moments);
}

}  // namespace

absl::StatusOr<Spectrum> Spectrum::OfCoordinates(const Moments& moments) {
  if (moments.count() < 2) {
    return Unmet("too few distinct rows: found ", moments.count(), ", and at least 2 are needed");
  }
  const size_t size = moments.dimension();
  const auto n = static_cast<double>(moments.count());
  Spectrum spectrum{.rows = static_cast<size_t>(moments.count())};
  for (size_t i = 0; i < size; ++i) {
    const double mean = moments.sum()[i] / n;
    spectrum.mean.push_back(mean);
    spectrum.variances.push_back((moments.gram()[i * size + i] - n * mean * mean) / (n - 1));
  }
  return Settle(std::move(spectrum), moments);
}

absl::StatusOr<Spectrum> Spectrum::OfEigenvalues(const Moments& moments) {
  return Decompose(moments, /*with_axes=*/false);
}

absl::StatusOr<Spectrum> Spectrum::OfPrincipalAxes(const Moments& moments) {
  return Decompose(moments, /*with_axes=*/true);
}

absl::StatusOr<Spectrum> Spectrum::RelativeTo(const Spectrum& noise) const {
  const auto size = std::ssize(mean);
  const Eigen::MatrixXd whitening =
      AsEigen(noise.axes, size) * AsEigen(noise.variances).cwiseSqrt().cwiseInverse().asDiagonal();
  Eigen::MatrixXd spread = whitening.transpose() * AsEigen(axes, size);
  spread *= AsEigen(variances).cwiseSqrt().asDiagonal();
  Spectrum relative = *this;
  ABSL_RETURN_IF_ERROR(Diagonalise(spread * spread.transpose(), /*with_axes=*/true, relative));
  AsEigen(relative.axes, size) = whitening * AsEigen(relative.axes, size);
  std::fill(relative.variances.begin() + static_cast<ptrdiff_t>(rank), relative.variances.end(), 0);
  return relative;
}

}  // namespace isotrope
