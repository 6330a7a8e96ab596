#include "client/cpp/jobs.h"

namespace isotrope {

absl::StatusOr<v1::Job> WaitForJob(Client& client, std::string_view collection, uint64_t id,
                                   const JobObserver& observer) {
  v1::GetJobRequest request;
  request.set_collection(collection);
  request.set_id(id);
  request.set_wait_ms(observer ? 100 : 1000);
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const v1::GetJobResponse response, client.Call(request));
    const v1::Job& job = response.job();
    if (job.state() == v1::JOB_STATE_SUCCEEDED) return job;
    if (job.state() == v1::JOB_STATE_FAILED || job.state() == v1::JOB_STATE_CANCELLED) {
      return absl::Status(static_cast<absl::StatusCode>(job.error_code()), job.error());
    }
    if (observer) {
      ABSL_RETURN_IF_ERROR(observer(job));
    }
  }
}

}  // namespace isotrope
