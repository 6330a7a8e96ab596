#include "lib/store/sqlite_rows.h"

#include <string>
#include <utility>

#include "lib/base/errors.h"
#include "lib/store/checksum.h"
#include "lib/store/vector_bytes.h"

namespace isotrope {
namespace {

using sqlite::Connection;

// From a row of id, vector, text, payload and checksum. Absent if it is damaged.
std::optional<RecordView> SoundRecord(const sqlite::Row& row, std::vector<float>& buffer) {
  const RecordView record{row.Bytes(0), FloatsOf(row.Bytes(1), buffer), row.Bytes(2), row.Bytes(3)};
  return RecordChecksum(record) == row.Integer(4) ? std::optional(record) : std::nullopt;
}

// Fetches each record on its own, so that an unreadable page costs only the records on it. Their
// ids come from the index, where the damage is not.
absl::Status VisitWarily(Connection& db, CollectionId collection, Revision after,
                         int64_t after_sequence, Store::Visitor visit,
                         std::vector<Damage>& damage) {
  std::vector<std::pair<int64_t, std::string>> listed;
  ABSL_RETURN_IF_ERROR(db.Query(
      "SELECT sequence, id FROM records INDEXED BY records_by_id "
      "WHERE collection = ? AND +sequence > ? ORDER BY sequence",
      [&](const sqlite::Row& row) {
        listed.emplace_back(row.Integer(0), row.Bytes(1));
        return true;
      },
      collection, after_sequence));

  std::vector<float> buffer;
  bool wanted = true;
  for (auto next = listed.begin(); wanted && next != listed.end(); ++next) {
    bool sound = false;
    const auto on_row = [&](const sqlite::Row& row) {
      const std::optional<RecordView> record = SoundRecord(row, buffer);
      sound = record && record->id == next->second;
      if (sound && std::cmp_greater(row.Integer(5), after)) wanted = visit(*record, row.Integer(5));
      return false;
    };
    absl::Status status = db.Query(
        "SELECT id, vector, text, payload, checksum, revision FROM records WHERE sequence = ?",
        on_row, next->first);
    if (!status.ok() && !absl::IsDataLoss(status)) return status;
    if (!sound) damage.push_back({Damage::kRecord, collection, next->second});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddRecord(Connection& db, CollectionId collection, Revision revision,
                       const RecordView& record) {
  return db.Run("INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", collection, revision,
                record.id, RecordChecksum(record), sqlite::Blob{BytesOf(record.vector)},
                record.text, record.payload);
}

absl::Status PutEntry(Connection& db, CollectionId collection, Revision revision,
                      std::string_view key, std::optional<std::string_view> value) {
  return db.Run(
      "INSERT OR REPLACE INTO entries VALUES (?1, ?2, ?3, ?4, crc32c(?2, ?4, ?4 IS NULL))",
      collection, key, revision, sqlite::Blob{value});
}

absl::Status PutNote(Connection& db, CollectionId collection, std::string_view key,
                     std::optional<std::string_view> value) {
  if (!value) return db.Run("DELETE FROM notes WHERE collection = ? AND key = ?", collection, key);
  return db.Run("INSERT OR REPLACE INTO notes VALUES (?1, ?2, ?3, crc32c(?2, ?3))", collection, key,
                sqlite::Blob{value});
}

absl::Status VisitLog(Connection& db, CollectionId collection, Revision after, Store::Visitor visit,
                      std::vector<Damage>& damage) {
  std::vector<float> buffer;
  int64_t last_sequence = 0;  // Sequences rise in the order written.
  bool sound = true;
  const auto on_row = [&](const sqlite::Row& row) {
    const std::optional<RecordView> record = SoundRecord(row, buffer);
    sound = record.has_value();
    if (sound) last_sequence = row.Integer(6);
    return sound && visit(*record, row.Integer(5));
  };
  absl::Status status = db.Query(
      "SELECT id, vector, text, payload, checksum, revision, sequence FROM records "
      "WHERE collection = ? AND revision > ? ORDER BY revision, sequence",
      on_row, collection, after);
  if (sound && !absl::IsDataLoss(status)) return status;
  return VisitWarily(db, collection, after, last_sequence, visit, damage);
}

absl::Status VisitEntries(Connection& db, CollectionId collection, Revision after,
                          absl::FunctionRef<void(EntryChange, Revision)> visit,
                          std::vector<Damage>& damage) {
  const auto on_row = [&](const sqlite::Row& row) {
    EntryChange entry{std::string(row.Bytes(0))};
    if (!row.IsNull(1)) entry.value = row.Bytes(1);
    if (row.Integer(3)) {
      visit(std::move(entry), row.Integer(2));
    } else {
      damage.push_back({Damage::kEntry, collection, std::move(entry.key)});
    }
    return true;
  };
  return db.Query(
      "SELECT key, value, revision, checksum IS crc32c(key, value, value IS NULL) FROM entries "
      "WHERE collection = ? AND revision > ?",
      on_row, collection, after);
}

absl::Status VisitNotes(Connection& db, CollectionId collection, std::string_view prefix,
                        absl::FunctionRef<void(std::string_view key, std::string_view)> visit,
                        std::vector<Damage>& damage) {
  const auto on_row = [&](const sqlite::Row& row) {
    if (row.Integer(2)) {
      visit(row.Bytes(0), row.Bytes(1));
    } else {
      damage.push_back({Damage::kNote, collection, std::string(row.Bytes(0))});
    }
    return true;
  };
  return db.Query(
      "SELECT key, value, checksum IS crc32c(key, value) FROM notes "
      "WHERE collection = ?1 AND key BETWEEN ?2 AND ?2 || char(127)",
      on_row, collection, prefix);
}

}  // namespace isotrope
