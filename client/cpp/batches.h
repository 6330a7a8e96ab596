// Reads of any size. Each is split into calls whose requests and replies stay below gRPC's 4 MiB
// default, and their replies are joined in order. Every call uses the version that answered the
// first, even if a label moves meanwhile. Writes do go on, so `revision` is that of the last call.
#pragma once

#include "client/cpp/client.h"

namespace isotrope {

// `missing_shards` has those that any call lacked, in order.
absl::StatusOr<v1::SearchResponse> Search(Client& client, v1::SearchRequest request);

absl::StatusOr<v1::GetResponse> Get(Client& client, v1::GetRequest request);

absl::StatusOr<v1::ApplyResponse> Apply(Client& client, v1::ApplyRequest request);

}  // namespace isotrope
