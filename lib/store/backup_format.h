// A backup file, which belongs to no one kind of store:
//
//   "isotrope backup 1\n", rows, and the CRC-32C of all that
//
// A row is a byte for its kind, a byte for its number of fields, and each field as a length and
// bytes. Lengths and the checksum are little-endian uint32. Numbers in fields are decimal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "lib/store/store.h"

namespace isotrope {

// Entries, notes and records belong to the collection before them; the first notes are the
// server's. Records are in the order written, and deletions are left out.
enum class BackupRow : char {
  kCollection = 'C',  // id, name, dimension, encoder, create_micros, revision, tenant_field
  kDropped = 'D',     // name, revision
  kEntry = 'E',       // revision, key, value
  kNote = 'N',        // key, value
  kRecord = 'R',      // revision, id, vector, text, payload
};

// After the first failure it does nothing more, and Finish() reports that.
class BackupWriter {
 public:
  static constexpr size_t kChunkBytes = 1 << 20;
  // Takes the file in chunks, all but the last of kChunkBytes.
  using Sink = std::function<absl::Status(std::string_view chunk, bool last)>;

  BackupWriter(Sink sink, bool skip_damaged);
  // For reading a store only to find its damage.
  static BackupWriter Discarding();

  void Add(BackupRow kind, std::initializer_list<absl::AlphaNum> fields);
  void AddNote(std::string_view key, std::string_view value);
  // These two leave out deletions. AddRecord() returns ok(), as a Store::Visitor would.
  void AddEntry(const EntryChange& entry, Revision revision);
  bool AddRecord(const RecordView& record, Revision revision);
  // A failure, unless damage is to be skipped.
  void LeaveOut(const Damage& damage);
  absl::Status Finish();

  bool ok() const { return status_.ok(); }
  size_t left_out() const { return left_out_; }

 private:
  void Append(std::string_view bytes);

  const Sink sink_;
  const bool skip_damaged_;
  std::string chunk_;
  uint32_t crc_ = 0;
  size_t left_out_ = 0;
  absl::Status status_;
};

// Reads the whole file. InvalidArgument: it is no backup. FailedPrecondition: it is of a newer
// format. DataLoss: it is damaged or cut short.
absl::Status VerifyBackup(const std::filesystem::path& file);

// DataLoss: the field holds none.
absl::StatusOr<int64_t> BackupNumber(std::string_view field);

// Gives `visit` each row of a verified file, with the number of fields that its kind has.
absl::Status VisitBackup(
    const std::filesystem::path& file,
    absl::FunctionRef<absl::Status(BackupRow, std::span<const std::string>)> visit);

}  // namespace isotrope
