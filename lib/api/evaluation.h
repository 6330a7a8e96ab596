#pragma once

#include "isotrope/v1/evaluation_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::PutEvaluationSetRequest, v1::PutEvaluationSetResponse> PutEvaluationSet;
Handler<v1::ListEvaluationSetsRequest, v1::ListEvaluationSetsResponse> ListEvaluationSets;
Handler<v1::DeleteEvaluationSetRequest, v1::DeleteEvaluationSetResponse> DeleteEvaluationSet;
Handler<v1::EvaluateRequest, v1::EvaluateResponse> Evaluate;
Handler<v1::TuneRequest, v1::TuneResponse> Tune;
Handler<v1::GetReportRequest, v1::GetReportResponse> GetReport;
Handler<v1::CalibrateRequest, v1::CalibrateResponse> Calibrate;
Handler<v1::SetDefaultThresholdRequest, v1::SetDefaultThresholdResponse> SetDefaultThreshold;
Handler<v1::GetDefaultThresholdRequest, v1::GetDefaultThresholdResponse> GetDefaultThreshold;

}  // namespace isotrope::api
