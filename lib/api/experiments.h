#pragma once

#include "isotrope/v1/experiment_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::StartExperimentRequest, v1::StartExperimentResponse> StartExperiment;
Handler<v1::StopExperimentRequest, v1::StopExperimentResponse> StopExperiment;
Handler<v1::GetExperimentRequest, v1::GetExperimentResponse> GetExperiment;
Handler<v1::ListExperimentsRequest, v1::ListExperimentsResponse> ListExperiments;
Handler<v1::DeleteExperimentRequest, v1::DeleteExperimentResponse> DeleteExperiment;
Handler<v1::RecordFeedbackRequest, v1::RecordFeedbackResponse> RecordFeedback;

}  // namespace isotrope::api
