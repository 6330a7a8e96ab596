#include "lib/transform/fitter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/base/errors.h"

namespace isotrope {

void Fitter::Teach(Lessons lessons) {
  lessons_ = std::move(lessons);
  noise_.reset();
  discriminants_.clear();
}

absl::StatusOr<std::shared_ptr<const Spectrum>> Fitter::SpectrumOf(const Spec& spec) {
  std::shared_ptr<const Spectrum>& known = spec.by_coordinate() ? coordinates_ : principal_axes_;
  if (known == nullptr) {
    ABSL_ASSIGN_OR_RETURN(Spectrum spectrum, SpectrumFor(spec, *moments_));
    known = std::make_shared<Spectrum>(std::move(spectrum));
  }
  return known;
}

absl::StatusOr<std::shared_ptr<const Spectrum>> Fitter::Discriminants(
    Regularisation& regularisation, double& condition_number) {
  if (!noise_) {
    absl::StatusOr<Spectrum> noise = Spectrum::OfPrincipalAxes(lessons_.differences);
    if (!noise.ok()) return About(noise.status(), "the differences between related pairs");
    noise_ = *std::move(noise);
    noise_->rows = lessons_.independent;
  }
  if (!regularisation.shrinkage) {
    // OAS shrinks nearly round noise heavily however many pairs there are, which hides its few
    // narrow axes. A covariance's relative error is only about dimensions over pairs.
    const double most =
        static_cast<double>(noise_->dimension()) / static_cast<double>(noise_->rows);
    regularisation.shrinkage =
        std::min(Regularise(*noise_, regularisation).shrinkage, std::ceil(most * 1e4) / 1e4);
  }
  const std::vector<double> variances = Regularise(*noise_, regularisation).variances;
  if (variances.back() == 0) {
    return Unmet("the related pairs differ in only ", noise_->rank, " directions; ",
                 "leave shrinkage and floor at their defaults");
  }
  condition_number = variances.front() / variances.back();

  std::shared_ptr<const Spectrum>& known = discriminants_[variances];
  if (known == nullptr) {
    ABSL_ASSIGN_OR_RETURN(const auto rows, PrincipalAxes());
    ABSL_ASSIGN_OR_RETURN(Spectrum relative,
                          rows->RelativeTo({.variances = variances, .axes = noise_->axes}));
    known = std::make_shared<Spectrum>(std::move(relative));
  }
  return known;
}

absl::StatusOr<Fitted> Fitter::Fit(Spec spec) {
  if (spec.query_mean && lessons_.query_mean.empty()) {
    return Unmet("query_mean needs an evaluation set with query vectors of its own");
  }
  std::shared_ptr<const Spectrum> spectrum;
  double noise_condition = 1;
  if (spec.kind == TransformKind::kWithin) {
    ABSL_ASSIGN_OR_RETURN(spectrum, Discriminants(spec.regularisation, noise_condition));
  } else {
    ABSL_ASSIGN_OR_RETURN(spectrum, SpectrumOf(spec));
  }
  std::span<const double> query_mean;
  if (spec.query_mean) query_mean = lessons_.query_mean;
  ABSL_ASSIGN_OR_RETURN(FittedTransform fitted,
                        isotrope::Fit(spec, *spectrum, lengths_, query_mean));
  fitted.condition_number *= noise_condition;
  return Fitted{std::move(fitted), std::move(spectrum)};
}

}  // namespace isotrope
