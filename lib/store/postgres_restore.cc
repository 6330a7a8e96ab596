#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lib/base/errors.h"
#include "lib/store/backup_format.h"
#include "lib/store/postgres_pool.h"
#include "lib/store/postgres_rows.h"
#include "lib/store/postgres_schema.h"
#include "lib/store/postgres_signals.h"
#include "lib/store/postgres_store.h"
#include "lib/store/vector_bytes.h"

namespace isotrope::postgres {
namespace {

constexpr size_t kMostBufferedBytes = 8 << 20;

// Takes a backup's rows in their order.
class BackupLoader {
 public:
  explicit BackupLoader(Connection& db) : db_(db) {}

  absl::Status Add(BackupRow kind, std::span<const std::string> row) {
    if (kind == BackupRow::kNote) return PutNote(db_, collection_, row[0], row[1]);
    if (kind == BackupRow::kCollection) return StartCollection(row);
    if (kind == BackupRow::kDropped) {
      ABSL_ASSIGN_OR_RETURN(const int64_t revision, BackupNumber(row[1]));
      return db_.Run("INSERT INTO dropped_collections VALUES ($1, $2)", row[0], revision);
    }
    ABSL_ASSIGN_OR_RETURN(const int64_t revision, BackupNumber(row[0]));
    if (kind == BackupRow::kEntry) {
      AddEntry(entries_, collection_, revision, row[1], row[2]);
    } else {
      if (std::exchange(last_revision_, revision) != revision) position_ = 0;
      AddRecord(records_, collection_, revision, position_++,
                {row[1], FloatsOf(row[2], buffer_), row[3], row[4]});
      ++count_;
    }
    const bool full = records_.bytes().size() + entries_.bytes().size() > kMostBufferedBytes;
    return full ? Flush() : absl::OkStatus();
  }

  // Its log starts at its last revision, with a new stamp, so no follower takes it for another.
  absl::Status FinishCollection() {
    ABSL_RETURN_IF_ERROR(Flush());
    return db_.Run("INSERT INTO commits SELECT id, revision, $2, $3 FROM collections WHERE id = $1",
                   collection_, NewStamp(), std::exchange(count_, 0));
  }

 private:
  absl::Status StartCollection(std::span<const std::string> row) {
    ABSL_RETURN_IF_ERROR(FinishCollection());
    ABSL_ASSIGN_OR_RETURN(collection_, BackupNumber(row[0]));
    ABSL_ASSIGN_OR_RETURN(const int64_t dimension, BackupNumber(row[2]));
    ABSL_ASSIGN_OR_RETURN(const int64_t create_micros, BackupNumber(row[4]));
    ABSL_ASSIGN_OR_RETURN(const int64_t revision, BackupNumber(row[5]));
    return db_.Run("INSERT INTO collections VALUES ($1, $2, $3, $4, $5, $6, $7)", collection_,
                   row[1], dimension, row[3], create_micros, revision, row[6]);
  }

  absl::Status Flush() {
    ABSL_RETURN_IF_ERROR(db_.CopyIn("records", std::exchange(records_, {})));
    return db_.CopyIn("entries", std::exchange(entries_, {}));
  }

  Connection& db_;
  CollectionId collection_ = kServerNotes;
  int64_t count_ = 0;
  int64_t last_revision_ = 0;
  int32_t position_ = 0;
  Rows records_;
  Rows entries_;
  std::vector<float> buffer_;
};

absl::Status CheckEmpty(Connection& db) {
  ABSL_ASSIGN_OR_RETURN(const auto used,
                        db.Integer("SELECT 1 FROM collections UNION ALL SELECT 1 FROM notes "
                                   "UNION ALL SELECT 1 FROM dropped_collections LIMIT 1"));
  if (used) return Unmet("the database already holds data; restore into a new one");
  return absl::OkStatus();
}

absl::Status LoadBackup(Connection& db, const std::filesystem::path& file) {
  ABSL_RETURN_IF_ERROR(CheckEmpty(db));  // Before the lock too, which would stall a store in use.
  ABSL_RETURN_IF_ERROR(db.Run("LOCK collections, dropped_collections, notes IN EXCLUSIVE MODE"));
  ABSL_RETURN_IF_ERROR(CheckEmpty(db));
  BackupLoader loader(db);
  ABSL_RETURN_IF_ERROR(VisitBackup(file, [&](BackupRow kind, std::span<const std::string> row) {
    return loader.Add(kind, row);
  }));
  ABSL_RETURN_IF_ERROR(loader.FinishCollection());
  ABSL_RETURN_IF_ERROR(
      db.Run("SELECT setval(pg_get_serial_sequence('collections', 'id'), max(id)) "
             "FROM collections"));
  return ChangeNames(db);
}

absl::Status RestoreInto(const std::filesystem::path& file, const std::string& uri) {
  ABSL_RETURN_IF_ERROR(VerifyBackup(file));
  ConnectionPool pool(uri);
  ABSL_RETURN_IF_ERROR(pool.Write([](Connection& db) { return PrepareSchema(db).status(); }));
  return pool.Write([&](Connection& db) { return LoadBackup(db, file); });
}

}  // namespace
}  // namespace isotrope::postgres

namespace isotrope {

absl::Status RestoreBackupInto(const std::filesystem::path& file, const std::string& uri) {
  return About(postgres::RestoreInto(file, uri), "cannot restore ", file.string());
}

}  // namespace isotrope
