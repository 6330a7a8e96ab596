#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/follow_job.h"
#include "client/cli/commands/scope_options.h"

namespace isotrope::cli {
namespace {

struct FindDuplicates {
  v1::FindDuplicatesRequest request;

  explicit FindDuplicates(CLI::App& app) {
    using Request = v1::FindDuplicatesRequest;
    AddCollection(app, request);
    auto* z = AddField(app, "--min-z", request, &Request::set_min_z, "Pairs at or above this z")
                  ->type_name("Z");
    AddField(app, "--min-cosine", request, &Request::set_min_cosine,
             "Pairs at or above this cosine")
        ->type_name("C")
        ->excludes(z);
    AddField(app, "--limit", request, &Request::set_limit, "Keep the closest N; 10,000 by default")
        ->type_name("N");
    app.add_flag_callback("--exact", [this] { request.set_exact(true); }, "Compare every pair");
    AddVersionOption(app, request);
    AddScope(app, request);
  }

  absl::Status Run(Session& session) const {
    if (request.threshold_case() == v1::FindDuplicatesRequest::THRESHOLD_NOT_SET) {
      return absl::InvalidArgumentError("duplicates takes --min-z Z or --min-cosine C");
    }
    CancelJobOnInterrupt();
    ABSL_ASSIGN_OR_RETURN(const auto started, session.client.Call(request));
    return FollowJob(session, request.collection(), started.job().id());
  }
};

}  // namespace

void AddDuplicatesCommand(CommandLine& commands) {
  commands.Add<FindDuplicates>("duplicates", "Find pairs of records that are nearly the same",
                               {"docs --min-cosine 0.95", "docs --min-z 12 --json"});
}

}  // namespace isotrope::cli
