#pragma once

#include "isotrope/v1/statistics_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::DiagnoseRequest, v1::DiagnoseResponse> Diagnose;
Handler<v1::GetStatisticsRequest, v1::GetStatisticsResponse> GetStatistics;
Handler<v1::ConvertThresholdRequest, v1::ConvertThresholdResponse> ConvertThreshold;
Handler<v1::RecommendThresholdRequest, v1::RecommendThresholdResponse> RecommendThreshold;
Handler<v1::PutReferenceSetRequest, v1::PutReferenceSetResponse> PutReferenceSet;
Handler<v1::ListReferenceSetsRequest, v1::ListReferenceSetsResponse> ListReferenceSets;
Handler<v1::DeleteReferenceSetRequest, v1::DeleteReferenceSetResponse> DeleteReferenceSet;

}  // namespace isotrope::api
