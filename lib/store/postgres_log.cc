#include "lib/store/postgres_log.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/substitute.h"
#include "lib/store/postgres_schema.h"
#include "lib/store/postgres_signals.h"
#include "lib/store/store_errors.h"

namespace isotrope::postgres {
namespace {

// Ends the rows that a revision supersedes, and records and announces it. Here and below, an ORDER
// BY that only one index can give keeps the planner from any other, whatever its statistics say.
constexpr char kOpenRevision[] = R"sql(
  WITH ended_records AS (
    UPDATE records SET ended = $2 WHERE ctid = ANY (ARRAY(
      SELECT found.ctid FROM unnest($3::bytea[]) AS wanted, LATERAL (
        SELECT ctid FROM records WHERE collection = $1 AND id = wanted AND ended IS NULL
        ORDER BY bucket LIMIT 1) AS found))
    RETURNING vector <> '' AS was_live
  ), ended_entries AS (
    UPDATE entries SET ended = $2
    WHERE collection = $1 AND key = ANY ($4::bytea[]) AND ended IS NULL
  )
  INSERT INTO commits VALUES ($1, $2, $5,
    $6 - (SELECT count(*) FROM ended_records WHERE was_live) + coalesce(
      (SELECT records FROM commits WHERE collection = $1 AND revision = $2 - 1), 0))
  RETURNING
)sql";

// A commit may be ending a deletion just now. Waiting for it could deadlock, and the next trim
// takes what is skipped.
constexpr char kTrimRows[] = R"sql(
  DELETE FROM $0 WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM $0
    WHERE collection = $2 AND coalesce(ended, revision) <= $3 AND (ended IS NOT NULL OR $1)
    ORDER BY coalesce(ended, revision) FOR UPDATE SKIP LOCKED));
)sql";

// Calls `keep` for the last change to each name, in order, and returns those names.
template <typename Change, typename Name>
std::vector<std::string_view> KeepLast(const std::vector<Change>& changes, Name Change::* name,
                                       const auto& keep) {
  absl::flat_hash_map<std::string_view, const Change*> last(changes.size());
  for (const Change& change : changes) last[change.*name] = &change;
  std::vector<std::string_view> names;
  for (const Change& change : changes) {
    if (last[change.*name] != &change) continue;
    keep(change);
    names.emplace_back(change.*name);
  }
  return names;
}

absl::Status NotInLog(Revision revision) {
  return absl::OutOfRangeError(
      absl::StrCat("revision ", revision, " has been trimmed from the log, or is not of it"));
}

}  // namespace

absl::Status AppendRevision(Connection& db, CollectionId collection, Revision revision,
                            const Batch& batch) {
  Rows records;
  int32_t position = 0;
  int64_t live = 0;
  const auto ids = KeepLast(batch.records, &RecordView::id, [&](const RecordView& record) {
    AddRecord(records, collection, revision, position++, record);
    live += !record.vector.empty();
  });
  Rows entries;
  const auto keys = KeepLast(batch.entries, &EntryChange::key, [&](const EntryChange& entry) {
    AddEntry(entries, collection, revision, entry.key, entry.value);
  });
  ABSL_RETURN_IF_ERROR(db.Run(absl::StrCat(kOpenRevision, NotifyCall({collection})), collection,
                              revision, ByteaArray(ids), ByteaArray(keys), NewStamp(), live));
  ABSL_RETURN_IF_ERROR(db.CopyIn("records", records));
  return db.CopyIn("entries", entries);
}

absl::StatusOr<SharedStore::Stretch> ReadStretch(Connection& db, LogRange range,
                                                 std::optional<int64_t> after_stamp, Share share,
                                                 Store::Visitor visit) {
  if (share.index >= share.of) return Invalid("there is no share ", share.index, " of ", share.of);
  SharedStore::Stretch stretch;
  absl::Status bounds = CollectionDropped();
  const auto on_bounds = [&](const Row& row) {
    stretch = {.end = {.revision = static_cast<Revision>(row.Integer(0))},
               .stamp = row.Integer(1),
               .records = static_cast<size_t>(row.Integer(2))};
    const bool follows = row.Nullable(3) && range.after <= stretch.end.revision &&
                         after_stamp.value_or(row.Integer(3)) == row.Integer(3);
    bounds = row.Nullable(1) ? absl::OkStatus() : NotInLog(stretch.end.revision);
    if (range.after != 0 && !follows) bounds = NotInLog(range.after);
  };
  ABSL_RETURN_IF_ERROR(
      db.CopyOut(absl::Substitute(R"sql(
        SELECT through,
          (SELECT stamp FROM commits WHERE collection = $0 AND revision = through),
          (SELECT records FROM commits WHERE collection = $0 AND revision = through),
          (SELECT stamp FROM commits WHERE collection = $0 AND revision = $1)
        FROM (SELECT least(revision, $2) AS through FROM collections WHERE id = $0) AS head)sql",
                                  range.collection, std::min(range.after, kLastRevision),
                                  std::min(range.through, kLastRevision)),
                 on_bounds));
  ABSL_RETURN_IF_ERROR(bounds);

  LogEnd& end = stretch.end;
  range.through = end.revision;
  if (range.after == range.through) return stretch;
  const auto keep = [&](EntryChange entry, Revision) { end.entries.push_back(std::move(entry)); };
  ABSL_RETURN_IF_ERROR(VisitEntries(db, range, keep, end.left_out));
  ABSL_RETURN_IF_ERROR(VisitLog(db, range, share, visit, end.left_out));
  return stretch;
}

absl::StatusOr<SharedStore::Heads> ReadHeadsOf(Connection& db, std::optional<CollectionId> only) {
  SharedStore::Heads heads;
  const auto on_row = [&](const Row& row) {
    heads.names = row.Integer(0);
    if (!row.Nullable(1)) return;
    heads.collections[row.Integer(1)] = {static_cast<Revision>(row.Integer(2)), row.Integer(3)};
  };
  ABSL_RETURN_IF_ERROR(db.CopyOut(
      absl::StrCat("SELECT names, id, revision, (SELECT stamp FROM commits WHERE collection = id "
                   "AND revision = collections.revision) FROM store LEFT JOIN collections ON ",
                   only ? absl::StrCat("id = ", *only) : "true"),
      on_row));
  return heads;
}

absl::StatusOr<std::vector<LogRange>> FindOldRevisions(Connection& db, absl::Duration age) {
  constexpr absl::Duration kCentury = absl::Hours(24 * 36'525);
  std::vector<LogRange> old;
  // A log keeps the revision that it was trimmed through, so one old revision is no work.
  ABSL_RETURN_IF_ERROR(db.CopyOut(
      absl::Substitute(R"sql(
        SELECT collection, max(revision) FROM (
          SELECT collection, revision FROM commits
          WHERE time <= now() - $0 * interval '1 microsecond' ORDER BY time) AS aged
        GROUP BY collection HAVING count(*) > 1)sql",
                       absl::ToInt64Microseconds(std::clamp(age, absl::ZeroDuration(), kCentury))),
      [&](const Row& row) { old.emplace_back(row.Integer(0), 0, row.Integer(1)); }));
  return old;
}

absl::Status TrimThrough(Connection& db, CollectionId collection, Revision through, bool patient) {
  ABSL_ASSIGN_OR_RETURN(const auto granted,
                        db.Integer(patient ? "SELECT 1 FROM pg_advisory_xact_lock($1, $2)"
                                           : "SELECT 1 WHERE pg_try_advisory_xact_lock($1, $2)",
                                   kTrimLock, static_cast<int32_t>(collection)));
  if (!granted) return absl::OkStatus();
  return db.Run(
      absl::StrCat(absl::Substitute(kTrimRows, "records", "vector = ''", collection, through),
                   absl::Substitute(kTrimRows, "entries", "value IS NULL", collection, through),
                   absl::Substitute("DELETE FROM commits WHERE collection = $0 AND revision < $1",
                                    collection, through)));
}

}  // namespace isotrope::postgres
