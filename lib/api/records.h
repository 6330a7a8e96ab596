#pragma once

#include "isotrope/v1/record_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::UpsertRequest, v1::UpsertResponse> Upsert;
Handler<v1::ReplaceRequest, v1::ReplaceResponse> Replace;
Handler<v1::UpdatePayloadRequest, v1::UpdatePayloadResponse> UpdatePayload;
Handler<v1::GetRequest, v1::GetResponse> Get;
Handler<v1::DeleteRequest, v1::DeleteResponse> Delete;
Handler<v1::CountRequest, v1::CountResponse> Count;
Handler<v1::ScrollRequest, v1::ScrollResponse> Scroll;

}  // namespace isotrope::api
