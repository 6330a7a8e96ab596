// The API of proto/isotrope/v1 as plain functions, one header for each service. Each takes a
// request, fills a response and returns the status that the .proto file describes. The gRPC server
// only carries them, and a program that embeds Isotrope calls them itself.
#pragma once

#include "absl/status/status.h"
#include "lib/base/task.h"

namespace isotrope {

class Engine;

namespace api {

struct Call {
  Engine& engine;
  Task& task;
};

template <typename Request, typename Response>
using Handler = absl::Status(Call call, const Request& request, Response& response);

}  // namespace api
}  // namespace isotrope
