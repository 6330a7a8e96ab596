#include "lib/transform/fit.h"

#include <utility>

#include "lib/base/errors.h"
#include "lib/linalg/eigen.h"
#include "lib/linalg/shrinkage.h"

namespace isotrope {
namespace {

using Form = Transform::Form;

struct Weights {
  Form form;
  Eigen::MatrixXd values;
  double condition_number = 1;
  Eigen::VectorXd gains;
};

absl::Status TooFewDirections(const Spectrum& spectrum, const auto&... need) {
  return Unmet("too few distinct rows: these ", spectrum.rows, " span ", spectrum.rank, " of ",
               spectrum.dimension(), " directions, ", need...);
}

auto Axes(const Spectrum& spectrum) { return AsEigen(spectrum.axes, std::ssize(spectrum.mean)); }

Weights Unchanged(const Spectrum& spectrum) {
  return {Form::kDiagonal, Eigen::RowVectorXd::Ones(std::ssize(spectrum.mean))};
}

absl::StatusOr<Weights> RemoveTopAxes(const Spec& spec, const Spectrum& spectrum) {
  if (spec.k == 0) return Unchanged(spectrum);
  if (spec.k >= spectrum.rank) {
    return TooFewDirections(spectrum, "and removing k=", spec.k, " would leave none");
  }
  Eigen::VectorXd gains = Eigen::VectorXd::Ones(std::ssize(spectrum.mean));
  gains.head(spec.k).setZero();
  return Weights{Form::kProjection, Axes(spectrum).leftCols(spec.k).transpose(), 1, gains};
}

// Resolves the spec's shrinkage.
absl::StatusOr<Weights> Whiten(Spec& spec, const Spectrum& spectrum) {
  if (spec.dims < spectrum.dimension() && spec.dims > spectrum.rank) {
    return TooFewDirections(spectrum, "fewer than dims=", spec.dims);
  }
  RegularisedVariances regularised = Regularise(spectrum, spec.regularisation);
  spec.regularisation.shrinkage = regularised.shrinkage;
  const Eigen::ArrayXd variances = AsEigen(regularised.variances).head(spec.dims);
  if (variances.minCoeff() == 0 && spec.power > 0) {
    return TooFewDirections(spectrum, "so whitening would divide by zero; ",
                            "leave shrinkage and floor at their defaults");
  }
  const double condition_number = spec.power > 0 ? variances.maxCoeff() / variances.minCoeff() : 1;
  const Eigen::VectorXd scales = variances.pow(-spec.power / 2);
  if (spec.kind == TransformKind::kStandardize) {
    return Weights{Form::kDiagonal, scales.transpose(), condition_number};
  }
  Eigen::MatrixXd weights = scales.asDiagonal() * Axes(spectrum).leftCols(spec.dims).transpose();
  if (spec.kind == TransformKind::kZca) {
    const Eigen::MatrixXd nearly_symmetric = Axes(spectrum) * weights;
    weights = nearly_symmetric.selfadjointView<Eigen::Lower>();
  }
  return Weights{Form::kDense, std::move(weights), condition_number, scales};
}

// An axis with L times the noise's variance is 1 - 1 / L signal, which is its Wiener weight.
// Resolves the spec's dims, since axes without signal are dropped.
absl::StatusOr<Weights> Denoise(Spec& spec, const Spectrum& spectrum) {
  const Eigen::ArrayXd ratios = AsEigen(spectrum.variances).head(spec.dims);
  if (spec.denoise > 0) spec.dims = (ratios > 1).count();
  if (spec.dims == 0) {
    return Unmet("related vectors differ as much as any others, along every axis; try denoise=0");
  }
  const Eigen::VectorXd gains = (1 - 1 / ratios.head(spec.dims).max(1)).pow(spec.denoise);
  return Weights{Form::kDense, gains.asDiagonal() * Axes(spectrum).leftCols(spec.dims).transpose(),
                 1, gains};
}

absl::StatusOr<Weights> WeightsFor(Spec& spec, const Spectrum& spectrum) {
  if (spec.kind == TransformKind::kCenter) return Unchanged(spectrum);
  if (spec.kind == TransformKind::kAbtt) return RemoveTopAxes(spec, spectrum);
  if (spec.kind == TransformKind::kWithin) return Denoise(spec, spectrum);
  return Whiten(spec, spectrum);
}

}  // namespace

absl::StatusOr<Spectrum> SpectrumFor(const Spec& spec, const Moments& moments) {
  return spec.by_coordinate() ? Spectrum::OfCoordinates(moments)
                              : Spectrum::OfPrincipalAxes(moments);
}

absl::StatusOr<FittedTransform> Fit(const Spec& spec, const Spectrum& spectrum, LengthRange lengths,
                                    std::span<const double> query_mean) {
  Spec resolved = spec;
  ABSL_ASSIGN_OR_RETURN(const Weights weights, WeightsFor(resolved, spectrum));
  ABSL_ASSIGN_OR_RETURN(
      Transform transform,
      Transform::Create({.mean = {spectrum.mean.begin(), spectrum.mean.end()},
                         .form = weights.form,
                         .weights = ToMatrix(weights.values),
                         .normalize = spec.normalize,
                         .fitted_lengths = spec.normalize ? LengthRange() : lengths,
                         .query_mean = {query_mean.begin(), query_mean.end()}}));
  return FittedTransform{std::move(transform),
                         resolved,
                         weights.condition_number,
                         {weights.gains.begin(), weights.gains.end()}};
}

}  // namespace isotrope
