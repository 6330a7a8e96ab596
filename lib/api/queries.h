#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/v1/types.pb.h"
#include "lib/base/task.h"
#include "lib/service/baselines.h"
#include "lib/service/snapshot.h"

namespace isotrope::api {

// A request's queries, checked, looked up and transformed.
struct Queries {
  // InvalidArgument: names the query. NotFound: no record has a query's id.
  static absl::StatusOr<Queries> Prepare(const Snapshot& snapshot, const Version& version,
                                         std::span<const v1::Query* const> queries,
                                         std::string_view encoder, Task& task);

  size_t size() const { return vectors.size(); }
  // Each query's baseline.
  absl::StatusOr<std::vector<Baseline>> Measure(const Baselines& baselines, Task& task) const;

  std::vector<VectorRef> vectors;
  std::vector<std::string_view> ids;  // "" for a query that came as a vector.
  MappedQueries mapped;
};

inline std::span<const v1::Query* const> SpanOf(
    const google::protobuf::RepeatedPtrField<v1::Query>& queries) {
  return {queries.data(), static_cast<size_t>(queries.size())};
}

}  // namespace isotrope::api
