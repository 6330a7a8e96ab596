#include "lib/stats/projection.h"

#include "absl/status/status_macros.h"
#include "lib/base/hash.h"
#include "lib/linalg/eigen.h"

namespace isotrope {
namespace {

// Power iteration is slow only between axes of nearly the same width, where any mix of them draws
// as good a picture. A full eigendecomposition would take seconds at 1,536 dimensions.
constexpr int kPowerSteps = 100;
constexpr float kSettledAxis = 1e-4f;

// Zero if the rows are.
absl::StatusOr<Eigen::RowVectorXf> WidestAxis(const Eigen::Map<RowMajorFloats>& rows, Task& task) {
  Random random(0);
  Eigen::RowVectorXf axis(rows.cols());
  for (float& value : axis) value = static_cast<float>(random.Below(1024)) - 511.5f;
  for (int step = 0; step < kPowerSteps; ++step) {
    ABSL_RETURN_IF_ERROR(task.Check());
    Eigen::RowVectorXf next = Eigen::RowVectorXf::Zero(rows.cols());
    for (const auto& row : rows.rowwise()) next += row.dot(axis) * row;
    next.normalize();
    axis.swap(next);
    if ((axis - next).norm() < kSettledAxis) break;
  }
  return axis;
}

}  // namespace

absl::StatusOr<Projection> Projection::Of(Matrix rows, bool centred, Task& task) {
  Eigen::Map<RowMajorFloats> rest(rows.data(), static_cast<Eigen::Index>(rows.rows()),
                                  static_cast<Eigen::Index>(rows.cols()));
  if (centred) rest.rowwise() -= rest.colwise().mean().eval();
  const double total = rest.cast<double>().squaredNorm();

  Projection projection;
  for (size_t a = 0; a < projection.shares.size(); ++a) {
    ABSL_ASSIGN_OR_RETURN(const Eigen::RowVectorXf axis, WidestAxis(rest, task));
    Eigen::VectorXf along(rest.rows());
    for (Eigen::Index r = 0; r < rest.rows(); ++r) {
      along[r] = rest.row(r).dot(axis);
      rest.row(r) -= along[r] * axis;
    }
    // An axis has no sign of its own. This one puts a cone, or the longer tail, on the right.
    if (along.array().cube().sum() < 0) along = -along;
    projection.coordinates[a].assign(along.begin(), along.end());
    if (total > 0) projection.shares[a] = along.cast<double>().squaredNorm() / total;
  }
  return projection;
}

}  // namespace isotrope
