// Matrices and transforms to and from their messages.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "isotrope/store/v1/catalogue.pb.h"
#include "lib/base/matrix.h"
#include "lib/transform/transform.h"

namespace isotrope {

namespace stored = store::v1;

stored::Matrix ToStored(const Matrix& matrix);
Matrix FromStored(const stored::Matrix& matrix);

stored::Transform ToStored(const Transform& transform);
absl::StatusOr<std::shared_ptr<const Transform>> FromStored(const stored::Transform& transform);

}  // namespace isotrope
