// A snapshot's records as evaluation sees them.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/eval/ranking.h"
#include "lib/eval/testbed.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// Records that agree in `id_field` become one document. Without it, each is its own.
eval::Library LibraryOf(std::span<const RecordView> records, std::string_view id_field,
                        size_t dimension);

// Each query's first `k` documents as a search finds them: through the loaded version's index.
absl::StatusOr<eval::Rankings> RankAsServed(const Snapshot& snapshot, const Version& version,
                                            const eval::Library& library,
                                            std::span<const eval::Query> queries, size_t k,
                                            Task& task);

}  // namespace isotrope
