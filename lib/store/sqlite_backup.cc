#include "lib/store/sqlite_backup.h"

#include <functional>
#include <string>

#include "lib/base/errors.h"
#include "lib/store/sqlite_rows.h"

namespace isotrope {
namespace {

absl::Status WriteContents(sqlite::Connection& db, CollectionId collection, BackupWriter& out,
                           std::vector<Damage>& damage) {
  const auto note = std::bind_front(&BackupWriter::AddNote, &out);
  const auto entry = std::bind_front(&BackupWriter::AddEntry, &out);
  const auto record = std::bind_front(&BackupWriter::AddRecord, &out);
  for (const absl::Status& status : {VisitNotes(db, collection, "", note, damage),
                                     VisitEntries(db, collection, 0, entry, damage),
                                     VisitLog(db, collection, 0, record, damage)}) {
    if (absl::IsDataLoss(status)) {
      damage.push_back({Damage::kFile, collection, std::string(status.message())});
    } else {
      ABSL_RETURN_IF_ERROR(status);
    }
  }
  return absl::OkStatus();
}

absl::Status WriteRows(sqlite::Connection& db, BackupWriter& out, std::vector<Damage>& damage) {
  ABSL_RETURN_IF_ERROR(
      db.Query("SELECT name, revision FROM dropped_collections", [&](const sqlite::Row& row) {
        out.Add(BackupRow::kDropped, {row.Bytes(0), row.Bytes(1)});
        return true;
      }));
  absl::Status contents = WriteContents(db, kServerNotes, out, damage);
  const auto collection = [&](const sqlite::Row& row) {
    out.Add(BackupRow::kCollection, {row.Bytes(0), row.Bytes(1), row.Bytes(2), row.Bytes(3),
                                     row.Bytes(4), row.Bytes(5), row.Bytes(6)});
    contents.Update(WriteContents(db, row.Integer(0), out, damage));
    return contents.ok() && out.ok();
  };
  ABSL_RETURN_IF_ERROR(db.Query(
      "SELECT id, name, dimension, encoder, create_micros, revision, tenant_field FROM collections",
      collection));
  return contents;
}

}  // namespace

absl::Status WriteBackup(sqlite::Connection& db, BackupWriter& out) {
  std::vector<Damage> damage;
  ABSL_RETURN_IF_ERROR(WriteRows(db, out, damage));
  for (const Damage& item : damage) out.LeaveOut(item);
  return absl::OkStatus();
}

absl::Status CheckEverything(sqlite::Connection& db, std::vector<Damage>& damage) {
  BackupWriter nowhere = BackupWriter::Discarding();
  ABSL_RETURN_IF_ERROR(WriteRows(db, nowhere, damage));
  // The full check compares indexes with rows, so it would blame the file for a damaged key.
  const char* check = damage.empty() ? "PRAGMA integrity_check(1)" : "PRAGMA quick_check(1)";
  std::string finding;
  absl::Status status = db.Query(check, [&](const sqlite::Row& row) {
    finding = row.Bytes(0);
    return false;
  });
  if (absl::IsDataLoss(status)) {
    finding = status.message();
  } else if (!status.ok()) {
    return status;
  }
  if (finding != "ok") damage.push_back({Damage::kFile, kServerNotes, finding});
  return absl::OkStatus();
}

}  // namespace isotrope
