#pragma once

#include <cstdint>
#include <string>

#include "client/cli/session.h"

namespace isotrope::cli {

// From now on Ctrl-C makes FollowJob cancel its job. A second Ctrl-C ends the program at once.
void CancelJobOnInterrupt();

// Shows a job's progress until it succeeds.
absl::StatusOr<v1::Job> WaitWithProgress(Client& client, const std::string& collection,
                                         uint64_t id);

absl::StatusOr<v1::Report> ReportOf(Client& client, const std::string& collection,
                                    const v1::Job& job);
absl::StatusOr<v1::Version> VersionOf(Client& client, const std::string& collection,
                                      const v1::Job& job);

// Shows a job's progress until it ends, and then its report or the version that it made.
absl::Status FollowJob(Session& session, const std::string& collection, uint64_t id);

}  // namespace isotrope::cli
