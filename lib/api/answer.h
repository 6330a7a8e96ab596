#pragma once

#include "isotrope/v1/search_service.pb.h"
#include "lib/api/call.h"
#include "lib/service/snapshot.h"

namespace isotrope::api {

// Answers a search from this snapshot and this loaded version, whichever the request names.
absl::Status Answer(Call call, const Snapshot& snapshot, const Version& version,
                    const v1::SearchRequest& request, v1::SearchResponse& response,
                    const Cursor* after = nullptr);

}  // namespace isotrope::api
