#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/follow_job.h"
#include "client/cli/commands/reports.h"

namespace isotrope::cli {
namespace {

std::string DescribeState(const v1::Job& job) {
  return ShortEnumName("JobState", v1::JobState_Name(job.state()));
}

std::string DescribeOutcome(const v1::Job& job) {
  switch (job.state()) {
    case v1::JOB_STATE_RUNNING:
      return absl::StrCat(job.stage(), " ", Fixed(100 * job.progress(), 0), "%");
    case v1::JOB_STATE_SUCCEEDED:
      return job.version() == 0 ? "report" : absl::StrCat("version ", job.version());
    default:
      return job.error();
  }
}

void AddJob(CLI::App& app, auto& request) {
  AddCollection(app, request);
  AddField(app, "JOB", request, &std::remove_reference_t<decltype(request)>::set_id, "The job's id")
      ->required();
}

struct Jobs {
  v1::ListJobsRequest request;

  explicit Jobs(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    Table table({{"JOB", Align::kRight}, {"STARTED"}, {"WORK"}, {"STATE"}, {"NODE"}, {"DETAIL"}});
    for (const v1::Job& job : response.jobs()) {
      table.Add({absl::StrCat(job.id()), DescribeTime(job.create_time()), job.description(),
                 DescribeState(job), job.node(), DescribeOutcome(job)});
    }
    return session.PrintList(response.jobs(), AsIs, table, "No jobs.");
  }
};

struct Wait {
  v1::GetJobRequest request;

  explicit Wait(CLI::App& app) { AddJob(app, request); }

  absl::Status Run(Session& session) const {
    return FollowJob(session, request.collection(), request.id());
  }
};

struct Cancel {
  v1::CancelJobRequest request;

  explicit Cancel(CLI::App& app) { AddJob(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    const v1::Job& job = response.job();
    return session.Print(JsonLine(job),
                         absl::StrCat("Job ", job.id(), ": ",
                                      job.has_end_time() ? DescribeState(job) : "stopping", ".\n"));
  }
};

}  // namespace

void AddJobCommands(CommandLine& commands) {
  commands.Add<Jobs>("jobs", "List recent fits, imports and evaluations", {"docs"});
  commands.Add<Wait>("wait", "Follow a job until it ends; Ctrl-C leaves it running", {"docs 3"});
  commands.Add<Cancel>("cancel", "Stop a job", {"docs 3"});
}

}  // namespace isotrope::cli
