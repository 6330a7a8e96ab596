#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/service/collection.h"

namespace isotrope {

// This node's answer to another's question. It copies records only as it is sent, piece by piece.
class ShardAnswer {
 public:
  // Fails as PeerService.Ask describes.
  static absl::StatusOr<ShardAnswer> To(const wire::AskRequest& question, Collection& collection,
                                        Task& task);

  wire::AskResponse NextPiece();
  bool has_more() const { return sent_ < entries_.size(); }

 private:
  struct Entry {
    RecordView record;
    float score = 0;
    uint64_t key = 0;
  };

  absl::Status Fill(const wire::AskRequest& question, const Snapshot& records, Task& task);
  absl::Status FillHits(const wire::AskRequest& question, const Shard& shard, Task& task);
  absl::Status FillMoments(const wire::AskRequest& question, const Shard& shard, Task& task);

  SnapshotPtr snapshot_;  // Owns the records' bytes.
  wire::AskResponse head_;
  std::vector<Entry> entries_;
  size_t sent_ = 0;
};

}  // namespace isotrope
