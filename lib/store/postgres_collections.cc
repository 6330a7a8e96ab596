#include "lib/store/postgres_collections.h"

#include <string>

#include "lib/store/postgres_log.h"
#include "lib/store/postgres_signals.h"
#include "lib/store/store_errors.h"

namespace isotrope::postgres {

absl::StatusOr<std::vector<std::pair<CollectionInfo, Revision>>> SelectCollections(Connection& db) {
  std::vector<std::pair<CollectionInfo, Revision>> collections;
  const auto on_row = [&](const Row& row) {
    collections.emplace_back(
        CollectionInfo{row.Integer(0), std::string(row.Bytes(1)),
                       static_cast<uint32_t>(row.Integer(2)), std::string(row.Bytes(3)),
                       absl::FromUnixMicros(row.Integer(4)), std::string(row.Bytes(5))},
        row.Integer(6));
  };
  ABSL_RETURN_IF_ERROR(
      db.CopyOut("SELECT id, name, dimension, encoder, create_micros, tenant_field, revision "
                 "FROM collections ORDER BY id",
                 on_row));
  return collections;
}

absl::Status InsertCollection(Connection& db, CollectionInfo& info,
                              std::span<const EntryChange> entries) {
  ABSL_ASSIGN_OR_RETURN(const auto id,
                        db.Integer("INSERT INTO collections VALUES (DEFAULT, $1, $2, $3, $4, 0, $5)"
                                   " ON CONFLICT (name) DO NOTHING RETURNING id",
                                   info.name, info.dimension, info.encoder,
                                   absl::ToUnixMicros(info.create_time), info.tenant_field));
  if (!id) return CollectionExists(info.name);
  info.id = *id;
  // A statement of its own, so that it sees a drop that the INSERT waited for.
  ABSL_ASSIGN_OR_RETURN(const auto revision,
                        db.Integer("UPDATE collections SET revision = 1 + coalesce("
                                   "  (SELECT revision FROM dropped_collections WHERE name = $2), 0"
                                   ") WHERE id = $1 RETURNING revision",
                                   info.id, info.name));
  ABSL_RETURN_IF_ERROR(
      AppendRevision(db, info.id, *revision, {.entries = {entries.begin(), entries.end()}}));
  return ChangeNames(db);
}

absl::Status DeleteCollection(Connection& db, CollectionId collection) {
  ABSL_ASSIGN_OR_RETURN(
      const auto found,
      db.Integer("WITH gone AS (DELETE FROM collections WHERE id = $1 RETURNING name, revision) "
                 "INSERT INTO dropped_collections SELECT * FROM gone "
                 "ON CONFLICT (name) DO UPDATE SET revision = excluded.revision RETURNING 1",
                 collection));
  if (!found) return absl::OkStatus();
  for (const char* table : {"commits", "records", "entries", "notes"}) {
    ABSL_RETURN_IF_ERROR(
        db.Run(absl::StrCat("DELETE FROM ", table, " WHERE collection = $1"), collection));
  }
  return ChangeNames(db);
}

absl::Status AdvanceCollection(Connection& db, CollectionId collection, Revision expected) {
  ABSL_ASSIGN_OR_RETURN(const auto advanced,
                        db.Integer("UPDATE collections SET revision = revision + 1 "
                                   "WHERE id = $1 AND revision = $2 RETURNING 1",
                                   collection, expected));
  if (advanced) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const auto exists,
                        db.Integer("SELECT 1 FROM collections WHERE id = $1", collection));
  return exists ? AnotherWriteCameFirst() : CollectionDropped();
}

absl::StatusOr<Revision> PinCollection(Connection& db, CollectionId collection) {
  ABSL_ASSIGN_OR_RETURN(
      const auto revision,
      db.Integer("SELECT revision FROM collections WHERE id = $1 FOR KEY SHARE", collection));
  if (!revision) return CollectionDropped();
  return *revision;
}

}  // namespace isotrope::postgres
