// How hits and pairs of records are shown.
#pragma once

#include <cstdint>
#include <span>

#include "client/cli/session.h"

namespace isotrope::cli {

// `query` gives the id and text to show.
absl::Status PrintHits(const Session& session, const v1::Record& query, uint32_t version,
                       const v1::SearchResult& result, bool scores_only,
                       std::span<const uint32_t> missing_shards = {});

absl::Status PrintDuplicates(const Session& session, const v1::Duplicates& duplicates);

}  // namespace isotrope::cli
