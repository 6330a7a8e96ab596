#include "lib/store/postgres_rows.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/substitute.h"
#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/store/checksum.h"

namespace isotrope::postgres {
namespace {

constexpr size_t kFirstPageRows = 256;
constexpr size_t kMostPageRows = 65'536;

std::string StandingAtEndOf(LogRange range) {
  return absl::Substitute("collection = $0 AND revision <= $1 AND (ended IS NULL OR ended > $1)",
                          range.collection, range.through);
}

std::string NotesUnder(CollectionId collection, std::string_view prefix) {
  return absl::Substitute("notes WHERE collection = $0 AND key BETWEEN $1 AND $2", collection,
                          ByteaLiteral(prefix), ByteaLiteral(absl::StrCat(prefix, "\xff")));
}

}  // namespace

void AddRecord(Rows& rows, CollectionId collection, Revision revision, int32_t position,
               const RecordView& record) {
  rows.Add(collection, revision, /*ended*/ std::nullopt, position, BucketOf(record.id),
           RecordChecksum(record), record.id, BytesOf(record.vector), record.text, record.payload);
}

void AddEntry(Rows& rows, CollectionId collection, Revision revision, std::string_view key,
              std::optional<std::string_view> value) {
  rows.Add(collection, revision, /*ended*/ std::nullopt, EntryChecksum(key, value), key, value);
}

absl::Status PutNote(Connection& db, CollectionId collection, std::string_view key,
                     std::optional<std::string_view> value) {
  if (!value) {
    return db.Run("DELETE FROM notes WHERE collection = $1 AND key = $2", collection, key);
  }
  return db.Run(
      "INSERT INTO notes VALUES ($1, $2, $3, $4) ON CONFLICT (collection, key) "
      "DO UPDATE SET checksum = excluded.checksum, value = excluded.value",
      collection, key, static_cast<int32_t>(NoteChecksum(key, *value)), *value);
}

absl::Status DeleteNotes(Connection& db, CollectionId collection, std::string_view prefix) {
  return db.Run(absl::StrCat("DELETE FROM ", NotesUnder(collection, prefix)));
}

// A COPY cannot be stopped short, so this asks for pages that double in size.
absl::Status VisitLog(Connection& db, LogRange range, Share share, Store::Visitor visit,
                      std::vector<Damage>& damage) {
  std::vector<float> buffer;
  std::pair<Revision, int64_t> next{range.after + 1, 0};
  bool wanted = true;
  for (size_t limit = kFirstPageRows;; limit = std::min(2 * limit, kMostPageRows)) {
    size_t count = 0;
    const auto on_row = [&](const Row& row) {
      if (!wanted) return;
      ++count;
      const RecordView record{row.Bytes(0), FloatsOf(row.Bytes(1), buffer), row.Bytes(2),
                              row.Bytes(3)};
      next = {row.Integer(5), row.Integer(6) + 1};
      if (RecordChecksum(record) == row.Integer(4)) {
        wanted = visit(record, next.first);
      } else {
        damage.push_back({Damage::kRecord, range.collection, std::string(record.id)});
      }
    };
    ABSL_RETURN_IF_ERROR(db.CopyOut(
        absl::Substitute("SELECT id, vector, text, payload, checksum, revision, position "
                         "FROM records WHERE $0 AND (revision, position) >= ($1, $2) "
                         "AND bucket % $3 = $4 ORDER BY revision, position LIMIT $5",
                         StandingAtEndOf(range), next.first, next.second, share.of, share.index,
                         limit),
        on_row));
    if (!wanted || count < limit) return absl::OkStatus();
  }
}

absl::Status VisitEntries(Connection& db, LogRange range,
                          absl::FunctionRef<void(EntryChange, Revision)> visit,
                          std::vector<Damage>& damage) {
  const auto on_row = [&](const Row& row) {
    EntryChange entry{std::string(row.Bytes(0)), std::optional<std::string>(row.Nullable(1))};
    if (EntryChecksum(entry.key, entry.value) == row.Integer(2)) {
      visit(std::move(entry), row.Integer(3));
    } else {
      damage.push_back({Damage::kEntry, range.collection, std::move(entry.key)});
    }
  };
  return db.CopyOut(absl::Substitute("SELECT key, value, checksum, revision FROM entries "
                                     "WHERE $0 AND revision > $1 ORDER BY revision, key",
                                     StandingAtEndOf(range), range.after),
                    on_row);
}

absl::Status VisitNotes(Connection& db, CollectionId collection, std::string_view prefix,
                        absl::FunctionRef<void(std::string_view key, std::string_view)> visit,
                        std::vector<Damage>& damage) {
  const auto on_row = [&](const Row& row) {
    if (NoteChecksum(row.Bytes(0), row.Bytes(1)) == row.Integer(2)) {
      visit(row.Bytes(0), row.Bytes(1));
    } else {
      damage.push_back({Damage::kNote, collection, std::string(row.Bytes(0))});
    }
  };
  return db.CopyOut(absl::StrCat("SELECT key, value, checksum FROM ",
                                 NotesUnder(collection, prefix), " ORDER BY key"),
                    on_row);
}

}  // namespace isotrope::postgres
