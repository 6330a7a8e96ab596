// `secure_delete` clears a row where it last lay. But when SQLite moves rows between pages, it
// leaves copies in the gap between a page's cell pointers and its cells. Its own remedy is VACUUM,
// which rewrites the whole file and needs twice its size free, so the gaps are cleared here.
// The layout is in https://www.sqlite.org/fileformat.html, under "B-tree Pages".

#include "lib/store/sqlite_erase.h"

#include <sqlite3.h>

#include <algorithm>
#include <span>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "lib/base/errors.h"

namespace isotrope {
namespace {

std::span<uint8_t> GapOf(std::span<uint8_t> page, bool leaf) {
  const auto number_at = [&](size_t at) -> size_t { return page[at] << 8 | page[at + 1]; };
  const size_t pointers = leaf ? 8 : 12;
  const size_t begin = pointers + 2 * number_at(3);
  size_t end = std::min(number_at(5), page.size());
  // Then even a damaged header cannot put a cell in the gap.
  for (size_t at = pointers; at < begin && begin < end; at += 2) end = std::min(end, number_at(at));
  return begin < end ? page.subspan(begin, end - begin) : std::span<uint8_t>();
}

// The log must be empty. Only bytes that mean nothing change, so readers and crashes are harmless.
absl::Status ClearGaps(sqlite::Connection& writer) {
  sqlite3_file* file = writer.file();
  std::vector<uint8_t> page;
  int code = SQLITE_OK;
  const auto clear = [&](const sqlite::Row& row) {
    const int64_t offset = row.Integer(0);
    page.resize(row.Integer(1));
    code = file->pMethods->xRead(file, page.data(), std::ssize(page), offset);
    if (code != SQLITE_OK) return false;
    const std::span<uint8_t> gap = GapOf(page, row.Integer(2));
    if (std::ranges::none_of(gap, std::identity())) return true;
    std::ranges::fill(gap, 0);
    code = file->pMethods->xWrite(file, gap.data(), std::ssize(gap),
                                  offset + (gap.data() - page.data()));
    return code == SQLITE_OK;
  };
  ABSL_RETURN_IF_ERROR(
      writer.Query("SELECT (pageno - 1) * pgsize, pgsize, pagetype = 'leaf' FROM dbstat "
                   "WHERE pageno > 1 AND pagetype IN ('leaf', 'internal')",
                   clear));
  if (code == SQLITE_OK) code = file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
  if (code != SQLITE_OK) return absl::UnavailableError(sqlite3_errstr(code));
  return writer.RunScript("PRAGMA shrink_memory");  // Cached pages would bring the bytes back.
}

}  // namespace

absl::Status DeleteCollection(sqlite::Connection& writer, CollectionId collection) {
  // Pages that are about to be cut off need no zeros, which would fill the log on a tight disk.
  ABSL_RETURN_IF_ERROR(writer.RunScript("PRAGMA secure_delete = FAST"));
  const absl::Cleanup restore = [&] {
    writer.RunScript("PRAGMA secure_delete = ON").IgnoreError();
  };
  for (const char* sql :
       {"REPLACE INTO dropped_collections SELECT name, revision, 0 FROM collections WHERE id = ?",
        "DELETE FROM collections WHERE id = ?", "DELETE FROM records WHERE collection = ?",
        "DELETE FROM entries WHERE collection = ?", "DELETE FROM notes WHERE collection = ?"}) {
    ABSL_RETURN_IF_ERROR(writer.Run(sql, collection));
  }
  return writer.Run("PRAGMA incremental_vacuum");
}

absl::Status EraseDeletedCollections(sqlite::Connection& writer) {
  ABSL_ASSIGN_OR_RETURN(
      const auto waiting,
      writer.Integer("SELECT count(*) FROM dropped_collections WHERE NOT erased"));
  if (waiting == 0) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const auto busy, writer.Integer("PRAGMA wal_checkpoint(TRUNCATE)"));
  if (busy != 0) return absl::UnavailableError("a long read holds the write-ahead log");
  ABSL_RETURN_IF_ERROR(ClearGaps(writer));
  return writer.Run("UPDATE dropped_collections SET erased = 1 WHERE NOT erased");
}

}  // namespace isotrope
