#include "lib/store/sqlite_schema.h"

#include <algorithm>
#include <array>
#include <span>

#include "lib/base/errors.h"
#include "lib/store/store_errors.h"

namespace isotrope {
namespace {

// These only take effect on an empty file. Ten 384-d records fill a page of this size.
constexpr char kFileSettings[] = R"sql(
  PRAGMA page_size = 16384;
  PRAGMA auto_vacuum = INCREMENTAL;
  PRAGMA journal_mode = WAL;
)sql";

// Each row carries the revision that wrote it, so the tables are their own compacted log.
constexpr char kTables[] = R"sql(
  CREATE TABLE collections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    dimension INTEGER NOT NULL,
    encoder TEXT NOT NULL,
    create_micros INTEGER NOT NULL,
    revision INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE dropped_collections (name TEXT PRIMARY KEY, revision INTEGER NOT NULL) STRICT;

  CREATE TABLE records (
    sequence INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    id TEXT NOT NULL,
    checksum INTEGER NOT NULL,  -- CRC-32C of id, vector, text and payload.
    vector BLOB NOT NULL,       -- Little-endian float32. Empty marks a deletion.
    text TEXT NOT NULL,
    payload TEXT NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX records_by_id ON records (collection, id);
  CREATE INDEX records_by_revision ON records (collection, revision);
  CREATE INDEX deletions ON records (collection, revision) WHERE vector = x'';

  CREATE TABLE entries (
    collection INTEGER NOT NULL,
    key TEXT NOT NULL,
    revision INTEGER NOT NULL,
    value BLOB,                 -- A message of catalogue.proto. NULL marks a deletion.
    UNIQUE (collection, key)
  ) STRICT;
  CREATE INDEX entries_by_revision ON entries (collection, revision);

  CREATE TABLE notes (
    collection INTEGER NOT NULL,
    key TEXT NOT NULL,
    value BLOB NOT NULL,        -- A message of experiment.proto.
    PRIMARY KEY (collection, key)
  ) STRICT, WITHOUT ROWID;

)sql";

// An entry's checksum tells a deletion from an empty message.
constexpr char kChecksumsAndErasing[] = R"sql(
  ALTER TABLE entries ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
  UPDATE entries SET checksum = crc32c(key, value, value IS NULL);
  ALTER TABLE notes ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
  UPDATE notes SET checksum = crc32c(key, value);
  ALTER TABLE dropped_collections ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;
)sql";

// Step N takes a file from format N to N + 1. A step that has been released never changes.
constexpr std::array kMigrations = {
    kTables,
    "ALTER TABLE collections ADD COLUMN tenant_field TEXT NOT NULL DEFAULT ''",
    kChecksumsAndErasing,
};
constexpr int64_t kFormat = kMigrations.size();

// FULL syncs the write-ahead log at every commit, which is what an acknowledgement promises.
constexpr char kWriterSettings[] = R"sql(
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = ON;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -32768;
  PRAGMA wal_autocheckpoint = 4096;
  PRAGMA journal_size_limit = 134217728;
)sql";

}  // namespace

absl::Status PrepareSchema(sqlite::Connection& connection) {
  ABSL_ASSIGN_OR_RETURN(const auto format, connection.Integer("PRAGMA user_version"));
  if (format > kFormat) return NewerFormat(*format, kFormat);
  ABSL_RETURN_IF_ERROR(connection.RunScript(kWriterSettings));
  if (format == kFormat) return absl::OkStatus();

  if (format <= 0) {
    ABSL_ASSIGN_OR_RETURN(const auto tables,
                          connection.Integer("SELECT count(*) FROM sqlite_schema"));
    if (tables != 0) return Unmet("it is some other program's SQLite file");
    ABSL_RETURN_IF_ERROR(connection.RunScript(kFileSettings));
  }
  return connection.Transaction([&]() -> absl::Status {
    for (const char* step :
         std::span(kMigrations).subspan(std::max<int64_t>(format.value_or(0), 0))) {
      ABSL_RETURN_IF_ERROR(connection.RunScript(step));
    }
    return connection.RunScript(absl::StrCat("PRAGMA user_version = ", kFormat).c_str());
  });
}

}  // namespace isotrope
