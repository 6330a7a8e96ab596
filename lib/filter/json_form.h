#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "isotrope/v1/filter.pb.h"

namespace isotrope {

// Reads the form that MongoDB, Chroma and Pinecone share, such as {"year": {"$gte": 2020}}.
// InvalidArgument: names the field and the operator.
absl::StatusOr<v1::Filter> FilterFromJson(std::string_view json);

}  // namespace isotrope
