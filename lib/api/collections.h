#pragma once

#include "isotrope/v1/collection_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::CreateCollectionRequest, v1::CreateCollectionResponse> CreateCollection;
Handler<v1::ListCollectionsRequest, v1::ListCollectionsResponse> ListCollections;
Handler<v1::DescribeCollectionRequest, v1::DescribeCollectionResponse> DescribeCollection;
Handler<v1::DropCollectionRequest, v1::DropCollectionResponse> DropCollection;

}  // namespace isotrope::api
