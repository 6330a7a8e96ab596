#pragma once

#include "absl/status/statusor.h"
#include "isotrope/v1/search_service.pb.h"
#include "lib/service/retrieval.h"

namespace isotrope::api {

// The request's settings, checked and with their defaults. InvalidArgument: names the field.
absl::StatusOr<RetrievalOptions> OptionsOf(const v1::SearchRequest& request);

// Whether the queries are text without vectors. OptionsOf() refuses a mixture.
bool IsTextOnly(const v1::SearchRequest& request);

}  // namespace isotrope::api
