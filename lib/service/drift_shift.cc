// The shifts of the mean and of the covariance are the discrepancies of the linear and the
// quadratic kernel. Leaving out each row's product with itself takes away what sampling alone would
// give.
#include "lib/service/drift_shift.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/status/status_macros.h"
#include "lib/service/baselines.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

// Transformed unit rows x, with mean m and covariance C (divisor n).
struct Cloud {
  static absl::StatusOr<Cloud> Of(const Transform& transform, std::span<const VectorRef> vectors,
                                  Task& task) {
    ABSL_ASSIGN_OR_RETURN(const Matrix rows, MapAll(transform, vectors, task));
    const auto read = [&](size_t begin, size_t end) {
      return Matrix({rows[begin].begin(), rows[end - 1].end()}, rows.cols());
    };
    ABSL_ASSIGN_OR_RETURN(Moments moments,
                          Moments::Of(rows.rows(), rows.cols(), Scaling::kAsGiven, read, task));
    Cloud cloud{std::move(moments), static_cast<double>(rows.rows())};
    for (const double sum : cloud.moments.sum()) cloud.mean.push_back(sum / cloud.count);
    const std::vector<float> mean(cloud.mean.begin(), cloud.mean.end());
    std::vector<float> centred(rows.cols());
    for (size_t i = 0; i < rows.rows(); ++i) {
      simd::ScaleAndShift(rows[i].data(), 1, mean, centred.data());
      cloud.fourth_moment += std::pow(simd::Dot(centred, centred), 2) / cloud.count;
    }
    return cloud;
  }

  // trace(C C').
  double CovarianceDot(const Cloud& other) const {
    const double pairs = count * other.count;
    return moments.SumOfSquaredDots(other.moments) / pairs -
           moments.SumOfSquaredDots(other.mean) / count -
           other.moments.SumOfSquaredDots(mean) / other.count +
           std::pow(moments.SumOfDots(other.moments) / pairs, 2);
  }

  // trace(C C), over pairs of distinct rows.
  double SquaredCovariance() const {
    return (count * CovarianceDot(*this) - fourth_moment) / (count - 1);
  }

  Moments moments;
  double count;
  std::vector<double> mean;
  double fourth_moment = 0;  // The mean of |x - m|^4.
};

double RootOf(double estimate) { return std::sqrt(std::max(estimate, 0.0)); }

}  // namespace

absl::StatusOr<v1::DriftShift> ShiftUnder(const Transform& transform,
                                          std::span<const VectorRef> reference,
                                          std::span<const VectorRef> changed, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const Cloud a, Cloud::Of(transform, reference, task));
  ABSL_ASSIGN_OR_RETURN(const Cloud b, Cloud::Of(transform, changed, task));
  const Baseline within_a = Baseline::Within(a.moments);
  const Baseline within_b = Baseline::Within(b.moments);
  const Baseline across = Baseline::Between(a.moments, b.moments);
  const double size = a.SquaredCovariance();

  v1::DriftShift shift;
  shift.set_mean(RootOf(within_a.mean + within_b.mean - 2 * across.mean));
  // The floor is for a reference whose rows are all alike.
  shift.set_covariance(
      RootOf((size + b.SquaredCovariance() - 2 * a.CovarianceDot(b)) / std::max(size, 1e-12)));
  *shift.mutable_reference_baseline() = ToProto(within_a, v1::BASELINE_KIND_CORPUS);
  *shift.mutable_new_baseline() = ToProto(within_b, v1::BASELINE_KIND_CORPUS);
  return shift;
}

}  // namespace isotrope
