#pragma once

#include "isotrope/v1/search_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::SearchRequest, v1::SearchResponse> Search;
Handler<v1::SearchAboveRequest, v1::SearchAboveResponse> SearchAbove;
Handler<v1::FindDuplicatesRequest, v1::FindDuplicatesResponse> FindDuplicates;

}  // namespace isotrope::api
