// For commands that read a collection in several calls.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/client.h"
#include "lib/base/errors.h"

namespace isotrope::cli {

// The collection that a name or an alias stands for now.
inline absl::StatusOr<v1::Collection> CollectionNamed(Client& client, const std::string& name) {
  v1::DescribeCollectionRequest request;
  request.set_collection(name);
  ABSL_ASSIGN_OR_RETURN(const auto response, client.Call(request));
  return response.collection();
}

// Aborted if `name` no longer stands for `first`, since pages of two collections must not be mixed.
inline absl::Status CheckSameCollection(Client& client, const std::string& name,
                                        const v1::Collection& first) {
  ABSL_ASSIGN_OR_RETURN(const v1::Collection now, CollectionNamed(client, name));
  const bool moved = now.name() != first.name();
  if (!moved && now.create_time().seconds() == first.create_time().seconds() &&
      now.create_time().nanos() == first.create_time().nanos()) {
    return absl::OkStatus();
  }
  const std::string change =
      moved ? absl::StrCat(" moved from ", first.name(), " to ", now.name()) : " was made anew";
  return absl::AbortedError(absl::StrCat(name, change, " while it was being read; start again"));
}

}  // namespace isotrope::cli
