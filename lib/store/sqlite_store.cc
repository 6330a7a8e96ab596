#include "lib/store/sqlite_store.h"

#include <atomic>
#include <utility>

#include "absl/log/log.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/errors.h"
#include "lib/base/pool.h"
#include "lib/store/backups.h"
#include "lib/store/data_directory.h"
#include "lib/store/sqlite_backup.h"
#include "lib/store/sqlite_erase.h"
#include "lib/store/sqlite_rows.h"
#include "lib/store/sqlite_schema.h"
#include "lib/store/store_errors.h"

namespace isotrope {
namespace {

using sqlite::Connection;
using Body = absl::FunctionRef<absl::Status(Connection&)>;

absl::StatusOr<Revision> RevisionOf(Connection& db, CollectionId collection) {
  ABSL_ASSIGN_OR_RETURN(const auto revision,
                        db.Integer("SELECT revision FROM collections WHERE id = ?", collection));
  if (!revision) return CollectionDropped();
  return *revision;
}

absl::Status WriteEntries(Connection& db, CollectionId collection, Revision revision,
                          std::span<const EntryChange> entries) {
  for (const EntryChange& entry : entries) {
    ABSL_RETURN_IF_ERROR(PutEntry(db, collection, revision, entry.key, entry.value));
  }
  return absl::OkStatus();
}

class SqliteStore final : public Store {
 public:
  SqliteStore(DataDirectory directory, Connection writer)
      : directory_(std::move(directory)), writer_(std::move(writer)) {
    EraseDropped();
  }

  absl::StatusOr<std::vector<CollectionInfo>> ListCollections() override {
    std::vector<CollectionInfo> collections;
    ABSL_RETURN_IF_ERROR(Read([&](Connection& db) {
      return db.Query(
          "SELECT id, name, dimension, encoder, create_micros, tenant_field FROM collections",
          [&](const sqlite::Row& row) {
            collections.emplace_back(row.Integer(0), std::string(row.Bytes(1)), row.Integer(2),
                                     std::string(row.Bytes(3)),
                                     absl::FromUnixMicros(row.Integer(4)),
                                     std::string(row.Bytes(5)));
            return true;
          });
    }));
    return collections;
  }

  absl::StatusOr<CollectionInfo> CreateCollection(CollectionInfo info,
                                                  std::span<const EntryChange> entries) override {
    ABSL_RETURN_IF_ERROR(Write([&](Connection& db) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(
          const auto id,
          db.Integer("INSERT INTO collections VALUES (NULL, ?1, ?2, ?3, ?4, 1 + coalesce("
                     "  (SELECT revision FROM dropped_collections WHERE name = ?1), 0), ?5)"
                     "ON CONFLICT DO NOTHING RETURNING id",
                     info.name, info.dimension, info.encoder, absl::ToUnixMicros(info.create_time),
                     info.tenant_field));
      if (!id) return CollectionExists(info.name);
      info.id = *id;
      ABSL_ASSIGN_OR_RETURN(const Revision revision, RevisionOf(db, info.id));
      return WriteEntries(db, info.id, revision, entries);
    }));
    return info;
  }

  absl::Status DropCollection(CollectionId collection) override {
    ABSL_RETURN_IF_ERROR(Write([&](Connection& db) { return DeleteCollection(db, collection); }));
    EraseDropped();
    return absl::OkStatus();
  }

  absl::Status Commit(CollectionId collection, Revision expected, const Batch& batch) override {
    return Write([&](Connection& db) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const Revision current, RevisionOf(db, collection));
      if (current != expected) return AnotherWriteCameFirst();
      const Revision revision = expected + 1;
      for (const RecordView& record : batch.records) {
        // INSERT OR REPLACE would journal a copy of every page that it touches, for each row.
        ABSL_RETURN_IF_ERROR(
            db.Run("DELETE FROM records WHERE collection = ? AND id = ?", collection, record.id));
        ABSL_RETURN_IF_ERROR(AddRecord(db, collection, revision, record));
        GiveWay();
      }
      ABSL_RETURN_IF_ERROR(WriteEntries(db, collection, revision, batch.entries));
      return db.Run("UPDATE collections SET revision = ? WHERE id = ?", revision, collection);
    });
  }

  absl::StatusOr<LogEnd> ReadLog(CollectionId collection, Revision after, Visitor visit) override {
    LogEnd end;
    const auto keep = [&](EntryChange entry, Revision) { end.entries.push_back(std::move(entry)); };
    ABSL_RETURN_IF_ERROR(Read([&](Connection& db) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(end.revision, RevisionOf(db, collection));
      ABSL_RETURN_IF_ERROR(VisitEntries(db, collection, after, keep, end.left_out));
      return VisitLog(db, collection, after, visit, end.left_out);
    }));
    return end;
  }

  absl::Status TrimLog(CollectionId collection, Revision through) override {
    return Write([&](Connection& db) -> absl::Status {
      for (const char* sql :
           {"DELETE FROM records WHERE collection = ? AND revision <= ? AND vector = x''",
            "DELETE FROM entries WHERE collection = ? AND revision <= ? AND value IS NULL"}) {
        ABSL_RETURN_IF_ERROR(db.Run(sql, collection, through));
      }
      return absl::OkStatus();
    });
  }

  absl::Status WriteNotes(CollectionId collection, std::span<const EntryChange> notes) override {
    return Write([&](Connection& db) -> absl::Status {
      if (collection != kServerNotes) {
        ABSL_RETURN_IF_ERROR(RevisionOf(db, collection).status());
      }
      for (const EntryChange& note : notes) {
        ABSL_RETURN_IF_ERROR(PutNote(db, collection, note.key, note.value));
      }
      return absl::OkStatus();
    });
  }

  absl::Status ReadNotes(CollectionId collection, std::string_view key_prefix,
                         absl::FunctionRef<void(std::string_view)> visit) override {
    std::vector<Damage> damage;
    const auto pass_on = [&](std::string_view /*key*/, std::string_view value) { visit(value); };
    ABSL_RETURN_IF_ERROR(Read(
        [&](Connection& db) { return VisitNotes(db, collection, key_prefix, pass_on, damage); }));
    return ReportDamagedNotes(damage);
  }

  absl::Status RemoveNotes(CollectionId collection, std::string_view key_prefix) override {
    return Write([&](Connection& db) {
      return db.Run(
          "DELETE FROM notes WHERE collection = ?1 AND key BETWEEN ?2 AND ?2 || char(127)",
          collection, key_prefix);
    });
  }

  absl::StatusOr<std::vector<Damage>> FindDamage() override {
    std::vector<Damage> damage;
    ABSL_RETURN_IF_ERROR(ReadAtLength([&](Connection& db) { return CheckEverything(db, damage); }));
    return damage;
  }

  Backups& backups() override { return backups_; }

 private:
  // A drop stands even if this fails. The next drop, backup, check or start tries again.
  void EraseDropped() {
    absl::MutexLock lock(writer_mu_);
    if (long_reads_ > 0) return;  // They may still need those bytes.
    const absl::Status status = EraseDeletedCollections(writer_);
    LOG_IF(WARNING, !status.ok()) << "a dropped collection is not yet erased: " << status.message();
  }

  absl::Status ReadAtLength(Body body) {
    ++long_reads_;
    absl::Status status = Read(body);
    --long_reads_;
    EraseDropped();
    return status;
  }

  absl::Status Write(Body body) {
    absl::MutexLock lock(writer_mu_);
    return writer_.Transaction([&] { return body(writer_); });
  }

  // Readers have connections of their own, so they see one moment and never wait for the writer.
  absl::Status Read(Body body) {
    ABSL_ASSIGN_OR_RETURN(Connection reader, TakeReader());
    absl::Status status = reader.Reading([&] { return body(reader); });
    absl::MutexLock lock(readers_mu_);
    idle_readers_.push_back(std::move(reader));
    return status;
  }

  absl::StatusOr<Connection> TakeReader() {
    if (absl::MutexLock lock(readers_mu_); !idle_readers_.empty()) {
      Connection reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
      return reader;
    }
    return Connection::Open(directory_.path() / kSqliteFile);
  }

  const DataDirectory directory_;
  absl::Mutex writer_mu_;
  Connection writer_;  // Guarded by writer_mu_.
  absl::Mutex readers_mu_;
  std::vector<Connection> idle_readers_ ABSL_GUARDED_BY(readers_mu_);
  std::atomic<int> long_reads_ = 0;
  // Last, so that its threads are joined first.
  Backups backups_{[this](BackupWriter& out) {
    return ReadAtLength([&](Connection& db) { return WriteBackup(db, out); });
  }};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& directory) {
  ABSL_ASSIGN_OR_RETURN(DataDirectory locked, DataDirectory::Lock(directory));
  ABSL_ASSIGN_OR_RETURN(const auto file, locked.PrivateFile(kSqliteFile));
  absl::StatusOr<Connection> writer = Connection::Open(file);
  ABSL_RETURN_IF_ERROR(
      About(writer.ok() ? PrepareSchema(*writer) : writer.status(), "cannot open ", file.string()));
  locked.MakePrivate();
  return std::make_unique<SqliteStore>(std::move(locked), *std::move(writer));
}

}  // namespace isotrope
