#pragma once

#include "isotrope/v1/probability_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::FitProbabilityRequest, v1::FitProbabilityResponse> FitProbability;
Handler<v1::GetProbabilityRequest, v1::GetProbabilityResponse> GetProbability;
Handler<v1::DeleteProbabilityRequest, v1::DeleteProbabilityResponse> DeleteProbability;
Handler<v1::RecordRelevanceRequest, v1::RecordRelevanceResponse> RecordRelevance;

}  // namespace isotrope::api
