// What the reads of a Snapshot share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

#include "lib/service/snapshot.h"

namespace isotrope {

// Starts a question to the other nodes' shards, of which an embedded server has none.
inline RemoteShards::Round AskOthers(const Snapshot& snapshot,
                                     absl::FunctionRef<void(wire::AskRequest&)> fill) {
  if (!snapshot.remote) return {};
  return snapshot.remote->Ask([&](uint32_t, wire::AskRequest& question) {
    fill(question);
    return true;
  });
}

// Keeps the first `size` of two sorted lists.
template <typename T>
void MergeInto(std::vector<T>& kept, std::vector<T> more, size_t size, const auto& before) {
  if (!kept.empty()) {
    std::vector<T> both;
    std::ranges::merge(kept, more, std::back_inserter(both), before);
    more = std::move(both);
  }
  more.resize(std::min(more.size(), size));
  kept = std::move(more);
}

}  // namespace isotrope
