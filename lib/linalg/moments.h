#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/base/matrix.h"
#include "lib/base/task.h"

namespace isotrope {

// Whether rows are scaled to unit length before they are summed. Zero rows stay zero.
enum class Scaling { kAsGiven, kUnitLength };

// The count N, the sum s and the Gram matrix G = sum(x x^T) of some rows. They add and subtract, so
// a fit streams, statistics follow deletions, and shards merge.
//
// Products are formed in double: in a narrow cone, float32 products give negative variances.
class Moments {
 public:
  explicit Moments(size_t dimension);

  // The moments of `count` rows. `read(begin, end)` gives those rows, and is called in parallel.
  static absl::StatusOr<Moments> Of(size_t count, size_t dimension, Scaling scaling,
                                    absl::FunctionRef<Matrix(size_t, size_t)> read, Task& task);

  // From its parts. Without `length_sum`, the rows were of unit length or zero.
  static Moments FromParts(int64_t count, std::vector<double> sum, std::vector<double> gram,
                           std::optional<double> length_sum = std::nullopt);

  void Add(const Matrix& rows, Scaling scaling);
  Moments& operator+=(const Moments& other) { return AddScaled(other, 1); }
  Moments& operator-=(const Moments& other) { return AddScaled(other, -1); }

  size_t dimension() const { return sum_.size(); }
  int64_t count() const { return count_; }
  std::span<const double> sum() const { return sum_; }
  // Column-major. Only the lower triangle is kept; the rest is zero.
  std::span<const double> gram() const { return gram_; }
  double length_sum() const { return length_sum_; }
  double Trace() const;

  // The sum of a . b, and of (a . b)^2, over every row a here and b there. The second is the
  // degree-2 kernel identity (a . b)^2 = <a a^T, b b^T>.
  double SumOfDots(const Moments& other) const;
  double SumOfSquaredDots(const Moments& other) const;
  // The same for a single b.
  double SumOfDots(std::span<const double> b) const;
  double SumOfSquaredDots(std::span<const double> b) const;

 private:
  Moments& AddScaled(const Moments& other, int sign);

  int64_t count_ = 0;
  double length_sum_ = 0;
  std::vector<double> sum_;
  std::vector<double> gram_;
};

}  // namespace isotrope
