// How a handler reaches the collection that its request names.
#pragma once

#include <string_view>
#include <vector>

#include "lib/api/call.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"
#include "lib/service/scope.h"

namespace isotrope::api {

// The one snapshot that a reading request uses.
absl::StatusOr<SnapshotPtr> Read(Call call, const auto& request) {
  return call.engine.Read(request.collection(), request.min_revision());
}

// The records that the request's tenant and filter choose.
absl::StatusOr<Scope> ScopeOf(Call call, const Snapshot& snapshot, const auto& request) {
  return Scope::Of(snapshot, request.tenant(), request.filter(), call.task);
}

std::vector<std::string_view> IdsOf(const auto& request) {
  return {request.ids().begin(), request.ids().end()};
}

// Commits what `decide` puts in the batch, and gives the response the revision that holds it.
absl::Status Write(Collection& collection, auto& response, Collection::Decision decide) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr after, collection.Change(decide));
  response.set_revision(after->revision);
  return absl::OkStatus();
}

absl::Status Write(Call call, const auto& request, auto& response, Collection::Decision decide) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  return Write(*collection, response, decide);
}

}  // namespace isotrope::api
