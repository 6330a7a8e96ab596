// How a collection starts from a log that may be damaged, and how it is repaired.

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "lib/base/errors.h"
#include "lib/service/collection.h"
#include "lib/service/mending.h"

namespace isotrope {
namespace {

constexpr size_t kMostDamageLogged = 20;

absl::StatusOr<std::shared_ptr<const Catalogue>> CatalogueOf(const LogEnd& end) {
  const auto damaged = std::ranges::find(end.left_out, Damage::kEntry, &Damage::kind);
  if (damaged != end.left_out.end()) return ToStatus(*damaged);
  return WholeCatalogue(end.entries);
}

}  // namespace

absl::Status Collection::Load() {
  std::vector<Shard::Follower> followers;
  for (size_t i = 0; i < host_.shards; ++i) {
    followers.emplace_back(Shard(Rows(info_->dimension, !info_->tenant_field.empty(), host_.room)));
  }
  const absl::StatusOr<SharedStore::Stretch> read = ReadLog({}, kNewest, followers);
  const SharedStore::Stretch nothing;
  const auto& [end, stamp, total] = read.ok() ? *read : nothing;
  Draft first = NewDraft({end.revision, stamp}, total);
  if (const SnapshotPtr earlier = Current()) first->layout = earlier->layout + 1;
  for (size_t i = 0; i < std::min(end.left_out.size(), kMostDamageLogged); ++i) {
    LOG(ERROR) << "collection " << info_->name << ": " << ToStatus(end.left_out[i]).message();
  }

  const auto catalogue = read.ok() ? CatalogueOf(end) : read.status();
  // Any other failure may pass, so the start fails.
  if (!catalogue.ok() && !absl::IsDataLoss(catalogue.status())) return catalogue.status();
  ABSL_ASSIGN_OR_RETURN(first->catalogue, catalogue.ok() ? catalogue : StandInCatalogue(*info_));
  ABSL_RETURN_IF_ERROR(Index(std::move(followers), *first));
  left_out_ = std::max<size_t>(end.left_out.size(), catalogue.ok() ? 0 : 1);
  {
    absl::MutexLock lock(current_mu_);
    closed_ = About(catalogue.status(), "collection ", Quoted(info_->name),
                    " is closed until it is repaired");
    lost_ = end.left_out;
    LOG_IF(ERROR, !closed_.ok()) << closed_.message();
  }
  Publish(std::move(first));
  return absl::OkStatus();
}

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
