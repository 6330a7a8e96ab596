#include "client/cli/commands/follow_job.h"

#include <atomic>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "client/cli/commands/evidence.h"
#include "client/cli/commands/hits.h"
#include "client/cli/commands/reports.h"
#include "client/cli/output/progress_bar.h"
#include "client/cpp/jobs.h"

namespace isotrope::cli {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

absl::StatusOr<v1::Job> WaitWithProgress(Client& client, const std::string& collection,
                                         uint64_t id) {
  ProgressBar bar;
  return WaitForJob(client, collection, id, [&](const v1::Job& job) {
    bar.Show(job.state() == v1::JOB_STATE_QUEUED ? "queued" : job.stage(), job.progress());
    if (!interrupted.exchange(false)) return absl::OkStatus();
    // The wait goes on, because the job may succeed before it notices.
    v1::CancelJobRequest cancel;
    cancel.set_collection(collection);
    cancel.set_id(id);
    return client.Call(cancel).status();
  });
}

absl::StatusOr<v1::Report> ReportOf(Client& client, const std::string& collection,
                                    const v1::Job& job) {
  v1::GetReportRequest request;
  request.set_collection(collection);
  request.set_job(job.id());
  ABSL_ASSIGN_OR_RETURN(auto response, client.Call(request));
  return std::move(*response.mutable_report());
}

absl::StatusOr<v1::Version> VersionOf(Client& client, const std::string& collection,
                                      const v1::Job& job) {
  v1::DescribeVersionRequest request;
  request.set_collection(collection);
  request.set_version(absl::StrCat(job.version()));
  ABSL_ASSIGN_OR_RETURN(auto response, client.Call(request));
  return std::move(*response.mutable_version());
}

void CancelJobOnInterrupt() {
  std::signal(SIGINT, [](int) {
    interrupted = true;
    std::signal(SIGINT, SIG_DFL);
  });
}

absl::Status FollowJob(Session& session, const std::string& collection, uint64_t id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, WaitWithProgress(session.client, collection, id));
  if (job.reported()) {
    ABSL_ASSIGN_OR_RETURN(const v1::Report report, ReportOf(session.client, collection, job));
    if (report.has_duplicates()) return PrintDuplicates(session, report.duplicates());
    return PrintReport(session, report, job.version());
  }
  ABSL_ASSIGN_OR_RETURN(const v1::Version version, VersionOf(session.client, collection, job));
  return session.Print(VersionJson(version),
                       absl::StrCat(DescribeVersion(version), "\nTo serve it: isotrope promote ",
                                    collection, " ", job.version(), "\n"));
}

}  // namespace isotrope::cli
