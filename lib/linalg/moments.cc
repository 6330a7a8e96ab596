#include "lib/linalg/moments.h"

#include <list>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/synchronization/mutex.h"
#include "lib/linalg/eigen.h"

namespace isotrope {

Moments::Moments(size_t dimension) : sum_(dimension), gram_(dimension * dimension) {}

absl::StatusOr<Moments> Moments::Of(size_t count, size_t dimension, Scaling scaling,
                                    absl::FunctionRef<Matrix(size_t, size_t)> read, Task& task) {
  // A slice borrows a running total, so there are only as many totals as threads at work.
  absl::Mutex mu;
  std::list<Moments> idle;
  idle.emplace_back(dimension);
  const size_t slice = SliceFor(2 * dimension * (dimension + 64), /*least=*/96);
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(count, slice, [&](size_t begin, size_t end) {
    std::list<Moments> borrowed;
    if (absl::MutexLock lock(mu); !idle.empty()) {
      borrowed.splice(borrowed.end(), idle, idle.begin());
    }
    if (borrowed.empty()) borrowed.emplace_back(dimension);
    borrowed.front().Add(read(begin, end), scaling);
    absl::MutexLock lock(mu);
    idle.splice(idle.begin(), borrowed);
  }));
  for (; idle.size() > 1; idle.pop_back()) idle.front() += idle.back();
  return std::move(idle.front());
}

Moments Moments::FromParts(int64_t count, std::vector<double> sum, std::vector<double> gram,
                           std::optional<double> length_sum) {
  Moments moments(0);
  moments.count_ = count;
  moments.sum_ = std::move(sum);
  moments.gram_ = std::move(gram);
  moments.length_sum_ = length_sum.value_or(moments.Trace());
  return moments;
}

void Moments::Add(const Matrix& rows, Scaling scaling) {
  const size_t dimension = rows.cols();
  Eigen::MatrixXd columns(dimension, rows.rows());
  double* const sum = sum_.data();
  // Eigen converts one value at a time, which took as long as the product.
  for (size_t r = 0; r < rows.rows(); ++r) {
    const float* const row = rows[r].data();
    double* const column = columns.data() + r * dimension;
#pragma omp simd
    for (size_t i = 0; i < dimension; ++i) column[i] = row[i];
    double length = AsEigen({column, dimension}).norm();
    const double scale =
        scaling == Scaling::kUnitLength && length > 0 ? 1 / std::exchange(length, 1) : 1;
    length_sum_ += length;
#pragma omp simd
    for (size_t i = 0; i < dimension; ++i) sum[i] += column[i] *= scale;
  }
  AsEigen(gram_, columns.rows()).selfadjointView<Eigen::Lower>().rankUpdate(columns);
  count_ += columns.cols();
}

Moments& Moments::AddScaled(const Moments& other, int sign) {
  count_ += sign * other.count_;
  length_sum_ += sign * other.length_sum_;
  AsEigen(sum_) += sign * AsEigen(other.sum());
  AsEigen(gram_) += sign * AsEigen(other.gram());
  return *this;
}

double Moments::Trace() const { return AsEigen(gram(), std::ssize(sum_)).trace(); }

double Moments::SumOfDots(const Moments& other) const { return SumOfDots(other.sum()); }

double Moments::SumOfSquaredDots(const Moments& other) const {
  const auto mine = AsEigen(gram(), std::ssize(sum_));
  const auto theirs = AsEigen(other.gram(), std::ssize(sum_));
  return 2 * AsEigen(gram()).dot(AsEigen(other.gram())) - mine.diagonal().dot(theirs.diagonal());
}

double Moments::SumOfDots(std::span<const double> b) const {
  return AsEigen(sum()).dot(AsEigen(b));
}

double Moments::SumOfSquaredDots(std::span<const double> b) const {
  const Eigen::VectorXd image =
      AsEigen(gram(), std::ssize(sum_)).selfadjointView<Eigen::Lower>() * AsEigen(b);
  return image.dot(AsEigen(b));
}

}  // namespace isotrope
