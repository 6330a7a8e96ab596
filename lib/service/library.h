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

// Where there are tenants, the "TENANT/" of a stored id, and of the tenant that a query's payload
// names. Otherwise "". Documents and labels are matched with it in front.
std::string PrefixOf(const CollectionInfo& info, std::string_view stored_id);
std::string PrefixOf(const CollectionInfo& info, const v1::Record& query);

// Records that agree in `id_field` become one document. Without it, each is its own.
eval::Library LibraryOf(std::span<const RecordView> records, std::string_view id_field,
                        const CollectionInfo& info);

// Calls `visit` with each tenant's records, its queries and their places; once if there are no
// tenants.
absl::Status ForEachTenant(
    const Snapshot& snapshot, std::span<const eval::Query> queries, Task& task,
    absl::FunctionRef<absl::Status(const Snapshot&, std::span<const eval::Query>,
                                   std::span<const size_t>)>
        visit);

// Each query's first `k` documents as a search finds them: through the loaded version's index.
absl::StatusOr<eval::Rankings> RankAsServed(const Snapshot& snapshot, const Version& version,
                                            const eval::Library& library,
                                            std::span<const eval::Query> queries, size_t k,
                                            Task& task);

}  // namespace isotrope
