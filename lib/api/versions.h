#pragma once

#include "isotrope/v1/version_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::FitRequest, v1::FitResponse> Fit;
Handler<v1::ListVersionsRequest, v1::ListVersionsResponse> ListVersions;
Handler<v1::DescribeVersionRequest, v1::DescribeVersionResponse> DescribeVersion;
Handler<v1::PromoteRequest, v1::PromoteResponse> Promote;
Handler<v1::RollbackRequest, v1::RollbackResponse> Rollback;
Handler<v1::SetLabelRequest, v1::SetLabelResponse> SetLabel;
Handler<v1::DeleteLabelRequest, v1::DeleteLabelResponse> DeleteLabel;
Handler<v1::ListLabelMovesRequest, v1::ListLabelMovesResponse> ListLabelMoves;
Handler<v1::DeleteVersionRequest, v1::DeleteVersionResponse> DeleteVersion;
Handler<v1::UnloadVersionRequest, v1::UnloadVersionResponse> UnloadVersion;
Handler<v1::LoadVersionRequest, v1::LoadVersionResponse> LoadVersion;
Handler<v1::ApplyRequest, v1::ApplyResponse> Apply;
Handler<v1::ExportVersionRequest, v1::ExportVersionResponse> ExportVersion;
Handler<v1::ImportVersionRequest, v1::ImportVersionResponse> ImportVersion;

}  // namespace isotrope::api
