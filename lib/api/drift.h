#pragma once

#include <optional>

#include "isotrope/v1/drift_service.pb.h"
#include "isotrope/v1/search_service.pb.h"
#include "lib/api/call.h"
#include "lib/service/snapshot.h"

namespace isotrope::api {

Handler<v1::MeasureDriftRequest, v1::MeasureDriftResponse> MeasureDrift;
Handler<v1::GetDriftRequest, v1::GetDriftResponse> GetDrift;
Handler<v1::AcceptDriftRequest, v1::AcceptDriftResponse> AcceptDrift;
Handler<v1::ListUnusualQueriesRequest, v1::ListUnusualQueriesResponse> ListUnusualQueries;
Handler<v1::SetDriftPolicyRequest, v1::SetDriftPolicyResponse> SetDriftPolicy;
Handler<v1::GetDriftPolicyRequest, v1::GetDriftPolicyResponse> GetDriftPolicy;

// The latest drift of the records since `live` was fitted, and of the queries. They compute nothing
// and never block. Absent until there is enough to judge.
std::optional<v1::Drift> LatestDrift(Engine& engine, const Snapshot& snapshot);
std::optional<v1::Drift> LatestQueryDrift(Engine& engine, const Snapshot& snapshot);

// Gives a few of an answered search's vectors to the collection's history of queries.
void SampleQueries(Engine& engine, const Snapshot& snapshot, const v1::SearchRequest& request);

}  // namespace isotrope::api
