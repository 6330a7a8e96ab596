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

absl::StatusOr<std::shared_ptr<const Catalogue>> CatalogueOf(const absl::StatusOr<LogEnd>& end) {
  if (!end.ok()) return end.status();
  const auto damaged = std::ranges::find(end->left_out, Damage::kEntry, &Damage::kind);
  if (damaged != end->left_out.end()) return ToStatus(*damaged);
  return WholeCatalogue(end->entries);
}

}  // namespace

absl::Status Collection::Load(const Snapshot& empty) {
  std::vector<Shard::Follower> followers(empty.shards.begin(), empty.shards.end());
  const absl::StatusOr<LogEnd> end = ReadLog(empty, followers);
  auto first = std::make_shared<Snapshot>(info_);
  if (end.ok()) {
    first->revision = end->revision;
    left_out_ = end->left_out.size();
    for (size_t i = 0; i < std::min(end->left_out.size(), kMostDamageLogged); ++i) {
      LOG(ERROR) << "collection " << info_->name << ": " << ToStatus(end->left_out[i]).message();
    }
  }
  if (const auto catalogue = CatalogueOf(end); catalogue.ok()) {
    first->catalogue = *catalogue;
  } else {
    ABSL_RETURN_IF_ERROR(Close(catalogue.status(), *first));
  }
  ABSL_RETURN_IF_ERROR(Index(std::move(followers), *first));
  Publish(std::move(first));
  return absl::OkStatus();
}

absl::Status Collection::Close(const absl::Status& cause, Snapshot& snapshot) {
  if (!absl::IsDataLoss(cause)) return cause;  // Any other may pass, so the start fails.
  ABSL_ASSIGN_OR_RETURN(snapshot.catalogue, StandInCatalogue(*info_));
  if (left_out_ == 0) left_out_ = 1;
  absl::MutexLock lock(current_mu_);
  closed_ = About(cause, "collection ", Quoted(info_->name), " is closed until it is repaired");
  LOG(ERROR) << closed_.message();
  return absl::OkStatus();
}

absl::Status Collection::CheckOpen() const {
  absl::ReaderMutexLock lock(current_mu_);
  return closed_;
}

absl::Status Collection::Repair(std::span<const Damage> damage) {
  absl::MutexLock lock(write_mu_);
  const SnapshotPtr base = Current();
  if (base->revision == 0) return CheckOpen();  // Its log could not be read to the end.
  const auto no_records = [](const RecordView&, Revision) { return false; };
  ABSL_ASSIGN_OR_RETURN(LogEnd log, store_.ReadLog(info_->id, 0, no_records));

  Batch batch;
  for (const Damage& item : damage) {
    if (item.kind != Damage::kRecord) continue;
    batch.records.push_back(base->Find(item.key).value_or(RecordView{item.key}));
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
    behind_ = true;
    ABSL_RETURN_IF_ERROR(store_.Commit(info_->id, base->revision, batch));
    ABSL_RETURN_IF_ERROR(FollowAndPublish(*base, base->shards).status());
  }
  left_out_ = 0;
  absl::MutexLock opening(current_mu_);
  closed_ = absl::OkStatus();
  return absl::OkStatus();
}

}  // namespace isotrope
