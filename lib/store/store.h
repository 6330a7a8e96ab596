#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/base/record.h"

namespace isotrope {

class Backups;

using CollectionId = int64_t;  // Never reused, unlike a name.
using Revision = uint64_t;

// What never changes about a collection.
struct CollectionInfo {
  CollectionId id = 0;
  std::string name;
  uint32_t dimension = 0;
  std::string encoder;
  absl::Time create_time;
  std::string tenant_field;  // Empty: it has no tenants.
};

// Owns the notes that are about no one collection.
inline constexpr CollectionId kServerNotes = 0;

// A write to the catalogue: the versions, labels and jobs, which the store holds as opaque values.
struct EntryChange {
  std::string key;
  std::optional<std::string> value;  // Absent: the entry is removed.
};

// Changes that are applied together or not at all.
struct Batch {
  std::vector<RecordView> records;  // One with an empty vector is a deletion.
  std::vector<EntryChange> entries;

  bool empty() const { return records.empty() && entries.empty(); }
};

// Something stored that fails its checksum or cannot be read.
struct Damage {
  enum Kind { kRecord, kEntry, kNote, kFile };

  Kind kind;
  CollectionId collection = kServerNotes;
  std::string key;  // Or a record's id, or what is wrong with the file.
};

// A DataLoss that names it.
absl::Status ToStatus(const Damage& damage);

// The part of the log that ReadLog() does not stream.
struct LogEnd {
  Revision revision = 0;
  std::vector<EntryChange> entries;
  std::vector<Damage> left_out;
};

// The only durable record; everything in memory is rebuilt from it. Thread-safe. Every call may
// block on I/O, and fails with Unavailable, ResourceExhausted or DataLoss when that I/O does.
class Store {
 public:
  // Gets a record, valid during the call, and the revision that wrote it. False stops the reading.
  using Visitor = absl::FunctionRef<bool(const RecordView&, Revision)>;

  virtual ~Store() = default;

  virtual absl::StatusOr<std::vector<CollectionInfo>> ListCollections() = 0;
  // Assigns `info.id`. Revisions go on from those of a dropped collection of the same name, so a
  // client's min_revision stays valid. AlreadyExists: the name is taken.
  virtual absl::StatusOr<CollectionInfo> CreateCollection(CollectionInfo info,
                                                          std::span<const EntryChange> entries) = 0;
  // SQLite also erases its bytes from the disk, at once or when the backups under way have ended.
  virtual absl::Status DropCollection(CollectionId collection) = 0;

  // Makes `batch` durable as revision `expected` + 1, if the collection still stands at `expected`.
  // Aborted: it does not. NotFound: it was dropped.
  virtual absl::Status Commit(CollectionId collection, Revision expected, const Batch& batch) = 0;

  // Everything that changed after revision `after`, as of one moment and in the order written.
  // The log is compacted: only the last change to each id or key is in it.
  virtual absl::StatusOr<LogEnd> ReadLog(CollectionId collection, Revision after,
                                         Visitor visit) = 0;
  // Forgets deletions up to `through`. The log can then be read from 0, or from `through` on.
  virtual absl::Status TrimLog(CollectionId collection, Revision through) = 0;

  // Notes are durable values that no snapshot holds, so they are outside the log and its revisions.
  // Keys are ASCII. NotFound: the collection was dropped. DataLoss: a note is damaged, except that
  // one of the server's is logged and left out, so that it cannot prevent a start.
  virtual absl::Status WriteNotes(CollectionId collection, std::span<const EntryChange> notes) = 0;
  virtual absl::Status ReadNotes(CollectionId collection, std::string_view key_prefix,
                                 absl::FunctionRef<void(std::string_view)> visit) = 0;
  virtual absl::Status RemoveNotes(CollectionId collection, std::string_view key_prefix) = 0;

  // Reads everything, as of one moment.
  virtual absl::StatusOr<std::vector<Damage>> FindDamage() = 0;

  virtual Backups& backups() = 0;
};

}  // namespace isotrope
