// Records, entries and notes to and from their tables. Each is written with a checksum, and none
// is passed on unless it matches.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "lib/store/postgres_connection.h"
#include "lib/store/shared_store.h"

namespace isotrope::postgres {

// The last that a bigint holds.
inline constexpr Revision kLastRevision = std::numeric_limits<int64_t>::max();

// What changed after one revision, as it stood at another.
struct LogRange {
  CollectionId collection;
  Revision after = 0;
  Revision through = kLastRevision;
};

void AddRecord(Rows& rows, CollectionId collection, Revision revision, int32_t position,
               const RecordView& record);
// For these two, no value is a removal.
void AddEntry(Rows& rows, CollectionId collection, Revision revision, std::string_view key,
              std::optional<std::string_view> value);
absl::Status PutNote(Connection& db, CollectionId collection, std::string_view key,
                     std::optional<std::string_view> value);
absl::Status DeleteNotes(Connection& db, CollectionId collection, std::string_view prefix);

// These three add what is damaged to `damage`, and go on.
absl::Status VisitLog(Connection& db, LogRange range, Share share, Store::Visitor visit,
                      std::vector<Damage>& damage);
absl::Status VisitEntries(Connection& db, LogRange range,
                          absl::FunctionRef<void(EntryChange, Revision)> visit,
                          std::vector<Damage>& damage);
absl::Status VisitNotes(Connection& db, CollectionId collection, std::string_view prefix,
                        absl::FunctionRef<void(std::string_view key, std::string_view)> visit,
                        std::vector<Damage>& damage);

}  // namespace isotrope::postgres
