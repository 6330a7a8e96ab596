#include "lib/transform/transform.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/base/errors.h"
#include "lib/simd/centred_dots.h"

namespace isotrope {
namespace {

// Below this share of an input's length, what is left is rounding error and has no direction.
constexpr float kNegligible = 1e-6f;

// How far outside the fitted lengths an input may be.
constexpr float kLengthSlack = 2;

bool AllFinite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

bool AllEqual(std::span<const float> values, float wanted) {
  return std::ranges::all_of(values, [&](float value) { return value == wanted; });
}

}  // namespace

LengthRange LengthRange::Of(std::span<const VectorRef> vectors) {
  if (vectors.empty()) return {};
  const auto [longest, shortest] = std::ranges::minmax(vectors, {}, &VectorRef::inverse_length);
  return {1 / shortest.inverse_length, 1 / longest.inverse_length};
}

absl::StatusOr<Transform> Transform::Create(Parameters parameters) {
  const Matrix& weights = parameters.weights;
  const size_t most_rows = parameters.form == Form::kDiagonal ? 1 : weights.cols();
  if (weights.cols() != parameters.mean.size() || weights.rows() == 0 ||
      weights.rows() > most_rows) {
    return Invalid("a ", weights.rows(), " x ", weights.cols(), " matrix does not suit a mean of ",
                   parameters.mean.size(), " values: it needs that many columns, and no more rows");
  }
  if (!parameters.query_mean.empty() && parameters.query_mean.size() != parameters.mean.size()) {
    return Invalid("the query mean has ", parameters.query_mean.size(), " values, but the mean ",
                   parameters.mean.size());
  }
  if (!AllFinite(parameters.mean) || !AllFinite(parameters.query_mean) ||
      !AllFinite(weights.values())) {
    return Invalid("the transform holds NaN or infinity");
  }
  Transform transform(std::move(parameters));
  if (!(transform.gain_ > 1e-17f && transform.gain_ < 1e17f)) {
    return Invalid("the transform's matrix is zero, or too small or large for float32");
  }
  return transform;
}

Transform Transform::Identity(size_t dimension) {
  return Transform({.mean = std::vector<float>(dimension),
                    .weights = Matrix(std::vector<float>(dimension, 1), dimension)});
}

Transform::Transform(Parameters parameters) : parameters_(std::move(parameters)) {
  const auto& [mean, form, weights, normalize, lengths, query_mean] = parameters_;
  if (form != Form::kDiagonal) {
    packed_ = simd::PackedMatrix(weights);
    const Matrix transpose = weights.Transposed();
    if (form == Form::kDense && weights.rows() == weights.cols() &&
        std::ranges::equal(transpose.values(), weights.values())) {
      symmetric_.emplace(weights);
    } else {
      packed_transpose_ = simd::PackedMatrix(transpose);
    }
  }
  const float squared_norm = simd::Dot(weights.values(), weights.values());
  gain_ = form == Form::kProjection ? 1 : std::sqrt(squared_norm / static_cast<float>(mean.size()));
  is_identity_ = form == Form::kDiagonal && AllEqual(mean, 0) && AllEqual(query_mean, 0) &&
                 AllEqual(weights.values(), 1);
}

size_t Transform::output_dimension() const {
  return parameters_.form == Form::kDense ? parameters_.weights.rows() : input_dimension();
}

Matrix Transform::Multiply(Matrix rows, bool transposed) const {
  const auto product = [](const simd::PackedMatrix& matrix, const Matrix& in) {
    Matrix out(in.rows(), matrix.outputs());
    matrix.Multiply(in.data(), in.rows(), out.data());
    return out;
  };
  switch (parameters_.form) {
    case Form::kDiagonal:
      for (size_t r = 0; r < rows.rows(); ++r) simd::ScaleEach(rows[r], parameters_.weights.data());
      break;
    case Form::kProjection: {
      const Matrix removed = product(packed_transpose_, product(packed_, rows));
      simd::ScaleAndShift(rows.data(), 1, removed.values(), rows.data());
      break;
    }
    case Form::kDense:
      return product(transposed ? packed_transpose_ : packed_, rows);
  }
  return rows;
}

// Queries often come one at a time, and records in bulk.
Matrix Transform::MultiplyQueries(Matrix rows, bool transposed) const {
  if (!symmetric_) return Multiply(std::move(rows), transposed);
  symmetric_->Multiply(rows);
  return rows;
}

void Transform::Centre(const VectorRef& vector, Side side, float* out) const {
  const bool apart = side == Side::kQuery && !parameters_.query_mean.empty();
  simd::ScaleAndShift(vector.values, parameters_.normalize ? vector.inverse_length : 1,
                      apart ? parameters_.query_mean : parameters_.mean, out);
}

float Transform::InverseNorm(const VectorRef& vector, float norm) const {
  const float input_length = parameters_.normalize ? 1 : 1 / vector.inverse_length;
  return norm > kNegligible * gain_ * input_length ? 1 / norm : 0;
}

MappedRecords Transform::Map(std::span<const VectorRef> vectors, Side side) const {
  const auto side_of = [side](size_t) { return side; };
  return Normalized(Multiply(Centred(vectors, side_of), /*transposed=*/false), vectors);
}

Matrix Transform::Centred(std::span<const VectorRef> vectors,
                          absl::FunctionRef<Side(size_t)> side_of) const {
  Matrix centred(vectors.size(), input_dimension());
  for (size_t i = 0; i < vectors.size(); ++i) Centre(vectors[i], side_of(i), centred[i].data());
  return centred;
}

MappedRecords Transform::Normalized(Matrix products, std::span<const VectorRef> vectors) const {
  MappedRecords mapped{std::move(products), std::vector<float>(vectors.size())};
  for (size_t i = 0; i < vectors.size(); ++i) {
    const float norm = std::sqrt(simd::Dot(mapped.unit[i], mapped.unit[i]));
    mapped.inverse_norms[i] = InverseNorm(vectors[i], norm);
    simd::Scale(mapped.unit[i], mapped.inverse_norms[i]);
  }
  return mapped;
}

absl::StatusOr<MappedQueries> Transform::MapQueries(std::span<const VectorRef> vectors, Task& task,
                                                    std::span<const Side> sides) const {
  MappedQueries queries{Matrix(vectors.size(), output_dimension()),
                        Matrix(vectors.size(), input_dimension())};
  const size_t slice = SliceFor(2 * cost(), /*least=*/24);
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(vectors.size(), slice, [&](size_t begin, size_t end) {
    const auto side_of = [&](size_t i) { return sides.empty() ? Side::kQuery : sides[begin + i]; };
    const auto some = vectors.subspan(begin, end - begin);
    Matrix unit =
        Normalized(MultiplyQueries(Centred(some, side_of), /*transposed=*/false), some).unit;
    std::ranges::copy(unit.values(), queries.unit[begin].data());
    const Matrix directions = MultiplyQueries(std::move(unit), /*transposed=*/true);
    std::ranges::copy(directions.values(), queries.directions[begin].data());
  }));
  for (size_t i = 0; i < vectors.size(); ++i) {
    ABSL_RETURN_IF_ERROR(About(CheckLength(vectors[i]), "query ", i));
    if (AllEqual(queries.unit[i], 0)) {
      return Invalid("query ", i, ": this version's transform sends it to zero, so it has no ",
                     "direction to compare");
    }
  }
  return queries;
}

absl::Status Transform::CheckLength(const VectorRef& vector) const {
  const auto [shortest, longest] = parameters_.fitted_lengths;
  const float length = 1 / vector.inverse_length;
  if (length >= shortest / kLengthSlack && length <= longest * kLengthSlack) {
    return absl::OkStatus();
  }
  return Invalid("its length is ", length, ", but this version has normalize=false and was fitted ",
                 "on lengths from ", shortest, " to ", longest);
}

void Transform::Project(std::span<VectorRef> records, const float* directions, size_t count,
                        float* out) const {
  if (!parameters_.normalize) {
    for (VectorRef& record : records) record.inverse_length = 1;
  }
  simd::CentredDots(records, parameters_.mean, directions, count, out);
}

Matrix Transform::DenseMatrix() const {
  if (parameters_.form == Form::kDense) return parameters_.weights;
  Matrix identity(input_dimension(), input_dimension());
  for (size_t i = 0; i < input_dimension(); ++i) identity[i][i] = 1;
  return Multiply(std::move(identity), /*transposed=*/true);
}

}  // namespace isotrope
