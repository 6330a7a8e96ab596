#pragma once

#include "isotrope/v1/search_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::SearchRequest, v1::SearchResponse> Search;

}  // namespace isotrope::api
