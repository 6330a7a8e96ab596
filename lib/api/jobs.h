#pragma once

#include "isotrope/v1/job_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::GetJobRequest, v1::GetJobResponse> GetJob;
Handler<v1::ListJobsRequest, v1::ListJobsResponse> ListJobs;
Handler<v1::CancelJobRequest, v1::CancelJobResponse> CancelJob;

}  // namespace isotrope::api
