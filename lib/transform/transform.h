#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/base/matrix.h"
#include "lib/base/task.h"
#include "lib/simd/packed_matrix.h"
#include "lib/simd/symmetric_matrix.h"
#include "lib/simd/vector.h"

namespace isotrope {

// The shortest and longest of some vectors.
struct LengthRange {
  float shortest = 0;
  float longest = std::numeric_limits<float>::infinity();

  static LengthRange Of(std::span<const VectorRef> vectors);
};

// Which mean a vector is centred on. They differ only where a transform has a query mean.
enum class Side { kRecord, kQuery };

// Records after a transform.
struct MappedRecords {
  Matrix unit;                       // All zero where the transform leaves nothing of a record.
  std::vector<float> inverse_norms;  // 1 / |W (x - mean)|, or zero for such a record.
};

// Queries after a transform.
struct MappedQueries {
  MappedQueries Only(size_t query) const { return {unit.Only(query), directions.Only(query)}; }

  Matrix unit;        // y
  Matrix directions;  // W^T y: y's cosine with a record is direction . (x - mean) * inverse norm.
};

// The map y = W (x - mean), then unit length. Immutable, so threads may share it freely.
class Transform {
 public:
  // How W is held. Only kDense costs a full matrix product. The numbers are stored.
  enum class Form {
    kDiagonal = 1,    // `weights` is one row: W's diagonal.
    kProjection = 2,  // `weights` holds orthonormal rows V, and W = I - V^T V.
    kDense = 3,       // `weights` is W.
  };

  struct Parameters {
    std::vector<float> mean;
    Form form = Form::kDiagonal;
    Matrix weights;
    // Scale x to unit length first.
    bool normalize = true;
    // Without `normalize` the mean only suits inputs of about these lengths.
    LengthRange fitted_lengths;
    // Takes the place of `mean` for queries, unless it is empty.
    std::vector<float> query_mean;
  };

  // InvalidArgument: shapes that disagree, values that are not finite, or a W of zeros.
  static absl::StatusOr<Transform> Create(Parameters parameters);
  static Transform Identity(size_t dimension);

  MappedRecords Map(std::span<const VectorRef> vectors, Side side) const;
  MappedRecords MapRecords(std::span<const VectorRef> vectors) const {
    return Map(vectors, Side::kRecord);
  }

  // `sides`, if given, marks the queries that are stored records.
  // InvalidArgument: names a query that has no direction left, or that CheckLength() refuses.
  absl::StatusOr<MappedQueries> MapQueries(std::span<const VectorRef> vectors, Task& task,
                                           std::span<const Side> sides = {}) const;

  // out = x - mean, after any scaling of x.
  void Centre(const VectorRef& vector, Side side, float* out) const;

  // 1 / `norm`, which is |W (x - mean)|, or zero if that is only rounding error.
  float InverseNorm(const VectorRef& vector, float norm) const;

  // InvalidArgument: the transform does not normalize, and was fitted on very different lengths.
  absl::Status CheckLength(const VectorRef& vector) const;

  // out[q * records.size() + r] = directions[q] . (records[r] - mean). May change `records`.
  void Project(std::span<VectorRef> records, const float* directions, size_t count,
               float* out) const;

  // W in full, whatever its form.
  Matrix DenseMatrix() const;

  const Parameters& parameters() const { return parameters_; }
  size_t input_dimension() const { return parameters_.mean.size(); }
  size_t output_dimension() const;
  bool is_identity() const { return is_identity_; }
  // The multiply-adds that mapping one vector takes, roughly.
  size_t cost() const { return 2 * parameters_.weights.values().size() + 32 * input_dimension(); }

 private:
  explicit Transform(Parameters parameters);

  Matrix Multiply(Matrix rows, bool transposed) const;
  Matrix MultiplyQueries(Matrix rows, bool transposed) const;
  Matrix Centred(std::span<const VectorRef> vectors, absl::FunctionRef<Side(size_t)> side_of) const;
  // `products` has W (x - mean) for each of `vectors`.
  MappedRecords Normalized(Matrix products, std::span<const VectorRef> vectors) const;

  Parameters parameters_;
  simd::PackedMatrix packed_;
  simd::PackedMatrix packed_transpose_;
  std::optional<simd::SymmetricMatrix> symmetric_;  // Takes its place, where W is symmetric.
  float gain_;                                      // What W does to the length of a random vector.
  bool is_identity_;
};

}  // namespace isotrope
