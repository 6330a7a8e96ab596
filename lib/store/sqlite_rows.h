// Records, entries and notes to and from their tables. Each is written with a checksum, and none
// is passed on unless it matches.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "lib/store/sqlite.h"
#include "lib/store/store.h"

namespace isotrope {

// The id must be free.
absl::Status AddRecord(sqlite::Connection& db, CollectionId collection, Revision revision,
                       const RecordView& record);
// For these two, no value is a removal.
absl::Status PutEntry(sqlite::Connection& db, CollectionId collection, Revision revision,
                      std::string_view key, std::optional<std::string_view> value);
absl::Status PutNote(sqlite::Connection& db, CollectionId collection, std::string_view key,
                     std::optional<std::string_view> value);

// These three add what is damaged to `damage`, and go on.
absl::Status VisitLog(sqlite::Connection& db, CollectionId collection, Revision after,
                      Store::Visitor visit, std::vector<Damage>& damage);
absl::Status VisitEntries(sqlite::Connection& db, CollectionId collection, Revision after,
                          absl::FunctionRef<void(EntryChange, Revision)> visit,
                          std::vector<Damage>& damage);
absl::Status VisitNotes(sqlite::Connection& db, CollectionId collection, std::string_view prefix,
                        absl::FunctionRef<void(std::string_view key, std::string_view)> visit,
                        std::vector<Damage>& damage);

}  // namespace isotrope
