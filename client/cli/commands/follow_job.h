#pragma once

#include <cstdint>
#include <string>

#include "client/cli/session.h"

namespace isotrope::cli {

// From now on Ctrl-C makes FollowJob cancel its job. A second Ctrl-C ends the program at once.
void CancelJobOnInterrupt();

// Shows a job's progress until it ends, and then the version that it made.
absl::Status FollowJob(Session& session, const std::string& collection, uint64_t id);

}  // namespace isotrope::cli
