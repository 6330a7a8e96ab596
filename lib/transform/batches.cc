#include "lib/transform/batches.h"

#include <algorithm>

#include "absl/status/status_macros.h"

namespace isotrope {

Matrix CopyRows(std::span<const VectorRef> vectors, size_t dimension) {
  Matrix rows(vectors.size(), dimension);
  for (size_t i = 0; i < vectors.size(); ++i)
    std::copy_n(vectors[i].values, dimension, rows[i].data());
  return rows;
}

absl::StatusOr<Moments> MomentsOf(std::span<const VectorRef> vectors, size_t dimension,
                                  Scaling scaling, Task& task) {
  const auto read = [&](size_t begin, size_t end) {
    return CopyRows(vectors.subspan(begin, end - begin), dimension);
  };
  return Moments::Of(vectors.size(), dimension, scaling, read, task);
}

absl::StatusOr<Moments> MomentsUnder(const Transform& transform, std::span<const VectorRef> vectors,
                                     Task& task, Side side) {
  if (transform.is_identity()) {
    return MomentsOf(vectors, transform.input_dimension(), Scaling::kUnitLength, task);
  }
  const auto read = [&](size_t begin, size_t end) {
    return transform.Map(vectors.subspan(begin, end - begin), side).unit;
  };
  // Scaled again in double: lengths of 1 +- 1e-7 would swamp a small variance.
  return Moments::Of(vectors.size(), transform.output_dimension(), Scaling::kUnitLength, read,
                     task);
}

absl::StatusOr<Matrix> MapAll(const Transform& transform, std::span<const VectorRef> vectors,
                              Task& task, Side side) {
  Matrix all(vectors.size(), transform.output_dimension());
  const size_t slice = SliceFor(transform.cost(), /*least=*/48);
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(vectors.size(), slice, [&](size_t begin, size_t end) {
    const Matrix unit = transform.Map(vectors.subspan(begin, end - begin), side).unit;
    std::ranges::copy(unit.values(), all[begin].data());
  }));
  return all;
}

}  // namespace isotrope
