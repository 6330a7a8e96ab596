// A collection's sampled queries, as sums of features over blocks of 16 that came one after
// another. The latest blocks are kept, with a uniform sample of all earlier ones, so it never
// grows.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/store/v1/drift.pb.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// Adds the queries, and keeps as many whole as the collection's policy asks for.
absl::Status AddToHistory(const Snapshot& snapshot, std::span<const v1::UnusualQuery> queries,
                          stored::QueryHistory& history);

// The recent queries against the earlier. FailedPrecondition: there are too few.
absl::StatusOr<v1::Drift> DriftOfQueries(const stored::QueryHistory& history, v1::DriftTest test);

// The kept queries that most show that difference, most first. Fails likewise.
absl::StatusOr<std::vector<v1::UnusualQuery>> MostUnusual(const stored::QueryHistory& history,
                                                          size_t dimension, size_t count,
                                                          Task& task);

}  // namespace isotrope
