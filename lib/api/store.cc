#include "lib/api/store.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "lib/base/errors.h"
#include "lib/service/engine.h"
#include "lib/store/backups.h"
#include "simdjson.h"

namespace isotrope::api {
namespace {

using DamageList = google::protobuf::RepeatedPtrField<v1::Damage>;
using DamageByCollection = std::map<CollectionId, std::vector<Damage>>;

absl::StatusOr<DamageByCollection> FindDamage(Engine& engine) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Damage> found, engine.store().FindDamage());
  DamageByCollection damage;
  for (Damage& item : found) damage[item.collection].push_back(std::move(item));
  return damage;
}

v1::Damage& AddDamage(const Damage& item, DamageList& out) {
  v1::Damage& added = *out.Add();
  added.set_kind(static_cast<v1::DamageKind>(v1::DAMAGE_KIND_RECORD + int{item.kind}));
  added.set_key(simdjson::validate_utf8(item.key) ? item.key : absl::CHexEscape(item.key));
  return added;
}

void ListDamage(Call call, DamageByCollection& damage, DamageList& out) {
  for (const Damage& item : damage[kServerNotes]) AddDamage(item, out);
  for (const auto& collection : call.engine.List()) {
    const SnapshotPtr snapshot = collection->Current();
    for (const Damage& item : damage[snapshot->info->id]) {
      v1::Damage& added = AddDamage(item, out);
      added.set_collection(snapshot->info->name);
      if (item.kind != Damage::kRecord) continue;
      const auto found =
          FindInAnyMemory(*snapshot, std::vector<std::string_view>{item.key}, call.task);
      added.set_in_memory(found.ok() && found->front());
    }
    if (const absl::Status open = collection->CheckOpen(); !open.ok()) {
      v1::Damage& added = AddDamage({.key = std::string(open.message())}, out);
      added.set_collection(snapshot->info->name);
      added.set_kind(v1::DAMAGE_KIND_CLOSED);
    }
  }
}

absl::Status RemoveDamagedNotes(Store& store, CollectionId owner, std::span<const Damage> damage) {
  std::vector<EntryChange> removals;
  for (const Damage& item : damage) {
    if (item.kind == Damage::kNote) removals.push_back({item.key});
  }
  return removals.empty() ? absl::OkStatus() : store.WriteNotes(owner, removals);
}

}  // namespace

absl::Status StartBackup(Call call, const v1::StartBackupRequest& request,
                         v1::StartBackupResponse& response) {
  ABSL_ASSIGN_OR_RETURN(*response.mutable_backup_id(),
                        call.engine.store().backups().Start(request.skip_damaged()));
  return absl::OkStatus();
}

absl::Status ReadBackup(Call call, const v1::ReadBackupRequest& request,
                        v1::ReadBackupResponse& response) {
  ABSL_ASSIGN_OR_RETURN(BackupChunk chunk,
                        call.engine.store().backups().Read(request.backup_id(), request.offset()));
  response.set_data(std::move(chunk.bytes));
  response.set_last(chunk.last);
  response.set_checksum(chunk.checksum);
  response.set_left_out(chunk.left_out);
  return absl::OkStatus();
}

absl::Status CheckStore(Call call, const v1::CheckStoreRequest&, v1::CheckStoreResponse& response) {
  ABSL_ASSIGN_OR_RETURN(DamageByCollection damage, FindDamage(call.engine));
  ListDamage(call, damage, *response.mutable_damage());
  return absl::OkStatus();
}

absl::Status RepairStore(Call call, const v1::RepairStoreRequest&,
                         v1::RepairStoreResponse& response) {
  ABSL_ASSIGN_OR_RETURN(DamageByCollection damage, FindDamage(call.engine));
  ListDamage(call, damage, *response.mutable_repaired());
  if (std::ranges::count(response.repaired(), v1::DAMAGE_KIND_FILE, &v1::Damage::kind) > 0) {
    return absl::DataLossError(
        "the file's structure is damaged, so nothing was changed; restore a backup, or make one of "
        "what is sound with `isotrope backup --skip-damaged`");
  }
  Store& store = call.engine.store();
  ABSL_RETURN_IF_ERROR(RemoveDamagedNotes(store, kServerNotes, damage[kServerNotes]));
  for (const auto& collection : call.engine.List()) {
    const CollectionInfo& info = collection->info();
    ABSL_RETURN_IF_ERROR(RemoveDamagedNotes(store, info.id, damage[info.id]));
    const bool was_closed = !collection->CheckOpen().ok();
    ABSL_RETURN_IF_ERROR(collection->Repair(damage[info.id], call.task));
    if (was_closed) {
      ABSL_RETURN_IF_ERROR(Jobs::FailUnfinished(*collection));
    }
  }
  return absl::OkStatus();
}

}  // namespace isotrope::api
