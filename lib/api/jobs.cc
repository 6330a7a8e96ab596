#include "lib/api/jobs.h"

#include <algorithm>

#include "lib/api/access.h"
#include "lib/service/indexing.h"

namespace isotrope::api {
namespace {

// A waiting call holds a thread.
constexpr absl::Duration kLongestWait = absl::Seconds(1);

absl::StatusOr<v1::Job> Describe(Call call, const Collection& collection, const Snapshot& snapshot,
                                 uint64_t id) {
  const auto job = snapshot.catalogue->jobs.find(id);
  if (job == snapshot.catalogue->jobs.end()) return NotFound("no job ", id);
  return call.engine.jobs().Describe(collection, job->second);
}

}  // namespace

absl::Status GetJob(Call call, const v1::GetJobRequest& request, v1::GetJobResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  call.engine.jobs().Await(*collection, request.id(),
                           std::min(absl::Milliseconds(request.wait_ms()), kLongestWait));
  const SnapshotPtr snapshot = collection->Current();
  ABSL_ASSIGN_OR_RETURN(*response.mutable_job(),
                        Describe(call, *collection, *snapshot, request.id()));
  response.set_revision(snapshot->revision);

  // The other nodes build a version's index only once it is committed.
  v1::Job& job = *response.mutable_job();
  if (job.version() == 0 || request.wait_ms() == 0) return absl::OkStatus();
  Task briefly(call.engine.pool(), Priority::kBackground, Task::After(kLongestWait));
  if (absl::IsCancelled(AwaitIndexes(*collection, job.version(), briefly))) {
    job.set_state(v1::JOB_STATE_RUNNING);
    job.set_stage("indexing on the other shards");
    job.set_progress(0);
    job.clear_end_time();
  }
  return absl::OkStatus();
}

absl::Status ListJobs(Call call, const v1::ListJobsRequest& request,
                      v1::ListJobsResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  const SnapshotPtr snapshot = collection->Current();
  for (const auto& [id, job] : snapshot->catalogue->jobs) {
    *response.add_jobs() = call.engine.jobs().Describe(*collection, job);
  }
  return absl::OkStatus();
}

absl::Status CancelJob(Call call, const v1::CancelJobRequest& request,
                       v1::CancelJobResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_RETURN_IF_ERROR(call.engine.jobs().Cancel(*collection, request.id()));
  ABSL_ASSIGN_OR_RETURN(*response.mutable_job(),
                        Describe(call, *collection, *collection->Current(), request.id()));
  return absl::OkStatus();
}

}  // namespace isotrope::api
