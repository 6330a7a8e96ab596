#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "client/cpp/client.h"

namespace isotrope {

// Sees a job about ten times a second until it ends. An error ends the wait, but not the job.
using JobObserver = std::function<absl::Status(const v1::Job&)>;

// Waits for a job to succeed. One that fails or is cancelled gives its own error.
absl::StatusOr<v1::Job> WaitForJob(Client& client, std::string_view collection, uint64_t id,
                                   const JobObserver& observer = nullptr);

}  // namespace isotrope
