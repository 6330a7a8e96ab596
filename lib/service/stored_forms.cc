#include "lib/service/stored_forms.h"

#include <utility>

#include "absl/status/status_macros.h"

namespace isotrope {

stored::Matrix ToStored(const Matrix& matrix) {
  stored::Matrix out;
  out.set_columns(matrix.cols());
  out.mutable_values()->Assign(matrix.values().begin(), matrix.values().end());
  return out;
}

Matrix FromStored(const stored::Matrix& matrix) {
  if (matrix.columns() == 0) return {};
  return {{matrix.values().begin(), matrix.values().end()}, matrix.columns()};
}

stored::Transform ToStored(const Transform& transform) {
  const Transform::Parameters& parameters = transform.parameters();
  stored::Transform out;
  out.mutable_mean()->Assign(parameters.mean.begin(), parameters.mean.end());
  out.mutable_query_mean()->Assign(parameters.query_mean.begin(), parameters.query_mean.end());
  out.set_form(static_cast<stored::Transform::Form>(parameters.form));
  *out.mutable_weights() = ToStored(parameters.weights);
  out.set_normalize(parameters.normalize);
  out.set_shortest_length(parameters.fitted_lengths.shortest);
  out.set_longest_length(parameters.fitted_lengths.longest);
  return out;
}

absl::StatusOr<std::shared_ptr<const Transform>> FromStored(const stored::Transform& transform) {
  const auto& query_mean = transform.query_mean();
  ABSL_ASSIGN_OR_RETURN(
      Transform created,
      Transform::Create(
          {.mean = {transform.mean().begin(), transform.mean().end()},
           .form = static_cast<Transform::Form>(transform.form()),
           .weights = FromStored(transform.weights()),
           .normalize = transform.normalize(),
           .fitted_lengths = {transform.shortest_length(), transform.longest_length()},
           .query_mean = {query_mean.begin(), query_mean.end()}}));
  return std::make_shared<Transform>(std::move(created));
}

}  // namespace isotrope
