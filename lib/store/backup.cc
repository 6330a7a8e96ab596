#include "lib/store/backup.h"

#include <string>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "lib/base/errors.h"
#include "lib/store/backup_format.h"
#include "lib/store/data_directory.h"
#include "lib/store/sqlite_rows.h"
#include "lib/store/sqlite_schema.h"
#include "lib/store/vector_bytes.h"

namespace isotrope {
namespace {

constexpr char kUnfinishedFile[] = "isotrope.restoring";

absl::Status InsertBackup(const std::filesystem::path& file, sqlite::Connection& db) {
  CollectionId collection = kServerNotes;
  std::vector<float> buffer;
  return VisitBackup(file, [&](BackupRow kind, std::span<const std::string> row) -> absl::Status {
    if (kind == BackupRow::kNote) return PutNote(db, collection, row[0], row[1]);
    if (kind == BackupRow::kDropped) {
      return db.Run("INSERT INTO dropped_collections VALUES (?, ?, 1)", row[0], row[1]);
    }
    ABSL_ASSIGN_OR_RETURN(const int64_t number, BackupNumber(row[0]));
    if (kind == BackupRow::kEntry) return PutEntry(db, collection, number, row[1], row[2]);
    if (kind == BackupRow::kRecord) {
      return AddRecord(db, collection, number, {row[1], FloatsOf(row[2], buffer), row[3], row[4]});
    }
    collection = number;
    return db.Run("INSERT INTO collections VALUES (?, ?, ?, ?, ?, ?, ?)", collection, row[1],
                  row[2], row[3], row[4], row[5], row[6]);
  });
}

absl::Status BuildStore(const std::filesystem::path& backup, const std::filesystem::path& file) {
  ABSL_ASSIGN_OR_RETURN(sqlite::Connection db, sqlite::Connection::Open(file));
  ABSL_RETURN_IF_ERROR(PrepareSchema(db));
  // A log would write everything twice, for a file that is thrown away unless it is finished.
  ABSL_RETURN_IF_ERROR(db.RunScript("PRAGMA journal_mode = MEMORY"));
  ABSL_RETURN_IF_ERROR(db.Transaction([&] { return InsertBackup(backup, db); }));
  return db.RunScript("PRAGMA journal_mode = WAL");
}

absl::Status Restore(const std::filesystem::path& file, const std::filesystem::path& path) {
  ABSL_RETURN_IF_ERROR(VerifyBackup(file));
  ABSL_ASSIGN_OR_RETURN(const DataDirectory directory, DataDirectory::Lock(path));
  std::error_code error;
  // A log or a cache from another history would be taken for the new store's own.
  for (const char* name : {kSqliteFile, "isotrope.sqlite-wal", "cache"}) {
    if (!std::filesystem::exists(path / name, error)) continue;
    return Unmet(path.string(), " already holds data (", name, "); restore into a new directory");
  }
  const auto discard = [&] {
    std::error_code ignored;
    for (const char* suffix : {"", "-wal", "-shm", "-journal"}) {
      std::filesystem::remove(path / absl::StrCat(kUnfinishedFile, suffix), ignored);
    }
  };
  discard();  // What a crash left.
  const absl::Cleanup tidy = discard;
  ABSL_ASSIGN_OR_RETURN(const auto unfinished, directory.PrivateFile(kUnfinishedFile));
  ABSL_RETURN_IF_ERROR(BuildStore(file, unfinished));
  std::filesystem::rename(unfinished, path / kSqliteFile, error);
  return error ? absl::ErrnoToStatus(error.value(), path.string()) : directory.Sync();
}

}  // namespace

absl::Status RestoreBackup(const std::filesystem::path& file,
                           const std::filesystem::path& data_directory) {
  return About(Restore(file, data_directory), "cannot restore ", file.string());
}

}  // namespace isotrope
