#pragma once

#include "isotrope/v1/search_service.pb.h"
#include "lib/service/engine.h"

namespace isotrope::api {

// Now and then, repeats one query of an answered search exactly, in the background, and adds the
// outcome to the version's RecallMonitor.
void MaybeSampleRecall(Engine& engine, const SnapshotPtr& snapshot, const Version& version,
                       const v1::SearchRequest& request);

}  // namespace isotrope::api
