#include "lib/store/postgres_backup.h"

#include <functional>
#include <string>

#include "lib/base/errors.h"
#include "lib/store/postgres_collections.h"
#include "lib/store/postgres_rows.h"

namespace isotrope::postgres {
namespace {

absl::Status DumpContents(Connection& db, CollectionId collection, BackupWriter& out,
                          std::vector<Damage>& damage) {
  // An unreadable page ends its statement, and without a savepoint would end the transaction.
  const auto warily = [&](absl::FunctionRef<absl::Status()> read) -> absl::Status {
    ABSL_RETURN_IF_ERROR(db.Run("SAVEPOINT part"));
    const absl::Status status = read();
    if (absl::IsDataLoss(status)) {
      damage.push_back({Damage::kFile, collection, std::string(status.message())});
    } else {
      ABSL_RETURN_IF_ERROR(status);
    }
    return db.Run("ROLLBACK TO part; RELEASE part");
  };
  const auto note = std::bind_front(&BackupWriter::AddNote, &out);
  const auto entry = std::bind_front(&BackupWriter::AddEntry, &out);
  const auto record = std::bind_front(&BackupWriter::AddRecord, &out);
  ABSL_RETURN_IF_ERROR(warily([&] { return VisitNotes(db, collection, "", note, damage); }));
  ABSL_RETURN_IF_ERROR(warily([&] { return VisitEntries(db, {collection}, entry, damage); }));
  return warily([&] { return VisitLog(db, {collection}, Share{}, record, damage); });
}

}  // namespace

absl::Status DumpRows(Connection& db, BackupWriter& out, std::vector<Damage>& damage) {
  ABSL_RETURN_IF_ERROR(db.CopyOut(
      "SELECT name, revision FROM dropped_collections",
      [&](const Row& row) { out.Add(BackupRow::kDropped, {row.Bytes(0), row.Integer(1)}); }));
  ABSL_RETURN_IF_ERROR(DumpContents(db, kServerNotes, out, damage));
  ABSL_ASSIGN_OR_RETURN(const auto collections, SelectCollections(db));
  for (const auto& [info, revision] : collections) {
    if (!out.ok()) break;
    out.Add(BackupRow::kCollection,
            {info.id, info.name, info.dimension, info.encoder, absl::ToUnixMicros(info.create_time),
             revision, info.tenant_field});
    ABSL_RETURN_IF_ERROR(DumpContents(db, info.id, out, damage));
  }
  return absl::OkStatus();
}

}  // namespace isotrope::postgres
