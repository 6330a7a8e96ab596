// What a collection has left out as damaged, and how it is repaired.

#include <algorithm>
#include <utility>

#include "lib/base/errors.h"
#include "lib/service/collection.h"
#include "lib/service/mending.h"

namespace isotrope {

absl::Status Collection::CheckOpen() const {
  absl::ReaderMutexLock lock(current_mu_);
  return closed_;
}

absl::Status Collection::CheckNoneLost() const {
  absl::ReaderMutexLock lock(current_mu_);
  for (const Damage& item : lost_) {
    const auto has_it = [&](const Shard& shard) { return shard.Find(item.key).has_value(); };
    if (std::ranges::none_of(current_->shards, has_it)) return ToStatus(item);
  }
  return absl::OkStatus();
}

absl::Status Collection::Repair(std::span<const Damage> damage, Task& task) {
  const auto repair = [&](const SnapshotPtr& base) -> absl::StatusOr<SnapshotPtr> {
    if (base->revision == 0) {  // Its log could not be read to the end.
      ABSL_RETURN_IF_ERROR(CheckOpen());
    }
    const auto no_records = [](const RecordView&, Revision) { return false; };
    ABSL_ASSIGN_OR_RETURN(LogEnd log, host_.store.ReadLog(info_->id, 0, no_records));

    std::vector<std::string_view> ids;
    for (const Damage& item : damage) {
      if (item.kind == Damage::kRecord) ids.push_back(item.key);
    }
    ABSL_ASSIGN_OR_RETURN(const auto in_memory, FindInAnyMemory(*base, ids, task));
    Batch batch;
    for (size_t i = 0; i < ids.size(); ++i) {
      batch.records.push_back(in_memory[i].value_or(RecordView{ids[i]}));
    }
    const size_t sound = log.entries.size();
    for (const Damage& item : log.left_out) {
      if (item.kind == Damage::kEntry) log.entries.push_back({item.key});
    }
    // Every entry is written again, so that following the log replaces the whole catalogue.
    if (log.entries.size() > sound || !CheckOpen().ok()) {
      ABSL_ASSIGN_OR_RETURN(batch.entries, Mended(*info_, std::move(log.entries)));
    }
    if (!batch.empty()) {
      ABSL_RETURN_IF_ERROR(Commit(*base, batch, /*staged=*/nullptr).status());
    }
    left_out_ = 0;
    absl::MutexLock opening(current_mu_);
    closed_ = absl::OkStatus();
    lost_.clear();
    return base;
  };
  return AsOnlyWriter(repair).status();
}

}  // namespace isotrope
