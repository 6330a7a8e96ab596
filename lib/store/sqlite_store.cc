#include "lib/store/sqlite_store.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/errors.h"
#include "lib/store/data_directory.h"
#include "lib/store/sqlite.h"
#include "lib/store/sqlite_schema.h"

namespace isotrope {
namespace {

using sqlite::Connection;
using Body = absl::FunctionRef<absl::Status(Connection&)>;

constexpr char kFileName[] = "isotrope.sqlite";

std::string_view BytesOf(std::span<const float> vector) {
  return {reinterpret_cast<const char*>(vector.data()), vector.size_bytes()};
}

uint32_t ChecksumOf(const RecordView& record) {
  absl::crc32c_t crc{0};
  for (const auto part : {record.id, BytesOf(record.vector), record.text, record.payload}) {
    crc = absl::ExtendCrc32c(crc, part);
  }
  return static_cast<uint32_t>(crc);
}

// `sql` selects id, vector, text, payload, checksum and revision.
absl::Status VisitRecords(Connection& db, const char* sql, Store::Visitor visit,
                          const auto&... parameters) {
  absl::Status damage;
  std::vector<float> vector;  // SQLite's own bytes are not aligned.
  const auto on_row = [&](const sqlite::Row& row) {
    const std::string_view bytes = row.Bytes(1);
    vector.resize(bytes.size() / sizeof(float));
    bytes.copy(reinterpret_cast<char*>(vector.data()), vector.size() * sizeof(float));
    const RecordView record{row.Bytes(0), vector, row.Bytes(2), row.Bytes(3)};
    if (ChecksumOf(record) == row.Integer(4)) return visit(record, row.Integer(5));
    damage = absl::DataLossError(absl::StrCat("stored record ", Quoted(record.id), " is damaged"));
    return false;
  };
  ABSL_RETURN_IF_ERROR(db.Query(sql, on_row, parameters...));
  return damage;
}

absl::StatusOr<Revision> RevisionOf(Connection& db, CollectionId collection) {
  ABSL_ASSIGN_OR_RETURN(const auto revision,
                        db.Integer("SELECT revision FROM collections WHERE id = ?", collection));
  if (!revision) return NotFound("the collection was dropped");
  return *revision;
}

absl::Status WriteEntries(Connection& db, CollectionId collection, Revision revision,
                          std::span<const EntryChange> entries) {
  for (const EntryChange& entry : entries) {
    ABSL_RETURN_IF_ERROR(db.Run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", collection,
                                entry.key, revision, sqlite::Blob{entry.value}));
  }
  return absl::OkStatus();
}

class SqliteStore final : public Store {
 public:
  SqliteStore(DataDirectory directory, Connection writer)
      : directory_(std::move(directory)), writer_(std::move(writer)) {}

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
      if (!id) {
        return absl::AlreadyExistsError(
            absl::StrCat("collection ", Quoted(info.name), " already exists"));
      }
      info.id = *id;
      ABSL_ASSIGN_OR_RETURN(const Revision revision, RevisionOf(db, info.id));
      return WriteEntries(db, info.id, revision, entries);
    }));
    return info;
  }

  absl::Status DropCollection(CollectionId collection) override {
    return Write([&](Connection& db) -> absl::Status {
      ABSL_RETURN_IF_ERROR(
          db.Run("INSERT OR REPLACE INTO dropped_collections "
                 "SELECT name, revision FROM collections WHERE id = ?",
                 collection));
      for (const char* sql :
           {"DELETE FROM collections WHERE id = ?", "DELETE FROM records WHERE collection = ?",
            "DELETE FROM entries WHERE collection = ?", "DELETE FROM notes WHERE collection = ?"}) {
        ABSL_RETURN_IF_ERROR(db.Run(sql, collection));
      }
      return db.Run("PRAGMA incremental_vacuum");
    });
  }

  absl::Status Commit(CollectionId collection, Revision expected, const Batch& batch) override {
    return Write([&](Connection& db) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const Revision current, RevisionOf(db, collection));
      if (current != expected) return absl::AbortedError("another write came first; try again");
      const Revision revision = expected + 1;
      for (const RecordView& record : batch.records) {
        // INSERT OR REPLACE would journal a copy of every page that it touches, for each row.
        ABSL_RETURN_IF_ERROR(
            db.Run("DELETE FROM records WHERE collection = ? AND id = ?", collection, record.id));
        ABSL_RETURN_IF_ERROR(db.Run("INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                                    collection, revision, record.id, ChecksumOf(record),
                                    sqlite::Blob{BytesOf(record.vector)}, record.text,
                                    record.payload));
      }
      ABSL_RETURN_IF_ERROR(WriteEntries(db, collection, revision, batch.entries));
      return db.Run("UPDATE collections SET revision = ? WHERE id = ?", revision, collection);
    });
  }

  absl::StatusOr<LogEnd> ReadLog(CollectionId collection, Revision after, Visitor visit) override {
    LogEnd end;
    const auto keep_entry = [&](const sqlite::Row& row) {
      EntryChange& entry = end.entries.emplace_back(std::string(row.Bytes(0)));
      if (!row.IsNull(1)) entry.value = row.Bytes(1);
      return true;
    };
    ABSL_RETURN_IF_ERROR(Read([&](Connection& db) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(end.revision, RevisionOf(db, collection));
      ABSL_RETURN_IF_ERROR(
          db.Query("SELECT key, value FROM entries WHERE collection = ? AND revision > ?",
                   keep_entry, collection, after));
      return VisitRecords(db,
                          "SELECT id, vector, text, payload, checksum, revision FROM records "
                          "WHERE collection = ? AND revision > ? ORDER BY revision, sequence",
                          visit, collection, after);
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

  absl::Status Scan(CollectionId collection, std::string_view after_id, Visitor visit) override {
    return Read([&](Connection& db) {
      return VisitRecords(db,
                          "SELECT id, vector, text, payload, checksum, revision FROM records "
                          "WHERE collection = ? AND id > ? AND length(vector) > 0 ORDER BY id",
                          visit, collection, after_id);
    });
  }

  absl::Status WriteNotes(CollectionId collection, std::span<const EntryChange> notes) override {
    return Write([&](Connection& db) -> absl::Status {
      if (collection != kServerNotes) {
        ABSL_RETURN_IF_ERROR(RevisionOf(db, collection).status());
      }
      for (const EntryChange& note : notes) {
        ABSL_RETURN_IF_ERROR(db.Run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", collection,
                                    note.key, sqlite::Blob{note.value}));
      }
      return absl::OkStatus();
    });
  }

  absl::Status ReadNotes(CollectionId collection, std::string_view key_prefix,
                         absl::FunctionRef<void(std::string_view)> visit) override {
    const auto on_row = [&](const sqlite::Row& row) {
      visit(row.Bytes(0));
      return true;
    };
    return Read([&](Connection& db) {
      return db.Query(
          "SELECT value FROM notes WHERE collection = ?1 AND key BETWEEN ?2 AND ?2 || char(127)",
          on_row, collection, key_prefix);
    });
  }

  absl::Status RemoveNotes(CollectionId collection, std::string_view key_prefix) override {
    return Write([&](Connection& db) {
      return db.Run(
          "DELETE FROM notes WHERE collection = ?1 AND key BETWEEN ?2 AND ?2 || char(127)",
          collection, key_prefix);
    });
  }

 private:
  absl::Status Write(Body body) {
    absl::MutexLock lock(writer_mu_);
    return writer_.Transaction("BEGIN IMMEDIATE", [&] { return body(writer_); });
  }

  // Readers have connections of their own, so they see one moment and never wait for the writer.
  absl::Status Read(Body body) {
    ABSL_ASSIGN_OR_RETURN(Connection reader, TakeReader());
    absl::Status status = reader.Transaction("BEGIN", [&] { return body(reader); });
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
    return Connection::Open(directory_.path() / kFileName);
  }

  const DataDirectory directory_;
  absl::Mutex writer_mu_;
  Connection writer_;  // Guarded by writer_mu_.
  absl::Mutex readers_mu_;
  std::vector<Connection> idle_readers_ ABSL_GUARDED_BY(readers_mu_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& directory) {
  ABSL_ASSIGN_OR_RETURN(DataDirectory locked, DataDirectory::Lock(directory));
  const std::filesystem::path file = directory / kFileName;
  absl::StatusOr<Connection> writer = Connection::Open(file);
  ABSL_RETURN_IF_ERROR(
      About(writer.ok() ? PrepareSchema(*writer) : writer.status(), "cannot open ", file.string()));
  return std::make_unique<SqliteStore>(std::move(locked), *std::move(writer));
}

}  // namespace isotrope
