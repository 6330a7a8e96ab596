// What a collection has left out as damaged, and how it is repaired.

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "lib/base/errors.h"
#include "lib/service/collection.h"
#include "lib/service/mending.h"

namespace isotrope {

absl::Status Collection::CheckOpen() const {
  absl::ReaderMutexLock lock(current_mu_);
  return closed_;
}

size_t Collection::left_out() const {
  absl::ReaderMutexLock lock(current_mu_);
  return lost_entries_ + (current_->lost == nullptr ? 0 : current_->lost->size());
}

absl::Status Collection::RecoverFromReplicas(Task& task) {
  if (Current()->lost == nullptr || host_.cluster->peers.empty() || !CheckOpen().ok())
    return absl::OkStatus();
  // This also catches up, since the replicas hold only recent revisions.
  const auto [index, of] = host_.cluster->share;
  ABSL_ASSIGN_OR_RETURN(const auto claim, Claim(absl::StrCat("recover/", index, "of", of)));
  const SnapshotPtr asked = Current();
  if (claim == nullptr || asked->lost == nullptr) return absl::OkStatus();

  const std::vector<std::string_view> ids(asked->lost->begin(), asked->lost->end());
  ABSL_ASSIGN_OR_RETURN(const auto found, FindInAnyMemory(*asked, ids, task));
  if (std::ranges::none_of(found, &std::optional<RecordView>::has_value)) return absl::OkStatus();
  size_t recovered = 0;
  const auto write_again = [&](const Snapshot& now, Batch& batch) {
    if (now.layout != asked->layout) return Outdated("the shard was read anew");
    for (const std::optional<RecordView>& record : found) {
      if (record && now.IsLost(record->id)) batch.records.push_back(*record);
    }
    recovered = batch.records.size();
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(Change(write_again).status());
  LOG(WARNING) << "collection " << info_->name << ": wrote " << recovered
               << " damaged records again from a replica";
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
    // An id that is itself damaged may belong to another shard, where the log then removes it.
    if (const SnapshotPtr now = Current(); now->lost != nullptr) {
      Draft next = DraftAfter(*now, now->position(), now->count());
      next->shards = now->shards;
      next->lost = nullptr;
      Publish(std::move(next));
    }
    absl::MutexLock opening(current_mu_);
    closed_ = absl::OkStatus();
    lost_entries_ = 0;
    return base;
  };
  return AsOnlyWriter(repair).status();
}

}  // namespace isotrope
