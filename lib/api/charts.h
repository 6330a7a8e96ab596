#pragma once

#include "isotrope/v1/chart_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::ProjectRequest, v1::ProjectResponse> Project;
Handler<v1::GetRelevantPairsRequest, v1::GetRelevantPairsResponse> GetRelevantPairs;
Handler<v1::MeasureThresholdsRequest, v1::MeasureThresholdsResponse> MeasureThresholds;

}  // namespace isotrope::api
