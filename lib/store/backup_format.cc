#include "lib/store/backup_format.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <vector>

#include "absl/strings/numbers.h"
#include "lib/base/errors.h"
#include "lib/store/checksum.h"
#include "lib/store/vector_bytes.h"

namespace isotrope {
namespace {

constexpr std::string_view kAnyFormat = "isotrope backup ";
constexpr std::string_view kHeader = "isotrope backup 1\n";
constexpr int64_t kWordBytes = sizeof(uint32_t);

std::string Word(uint32_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

int FieldsOf(BackupRow kind) {
  switch (kind) {
    case BackupRow::kCollection:
      return 7;
    case BackupRow::kDropped:
    case BackupRow::kNote:
      return 2;
    case BackupRow::kEntry:
      return 3;
    case BackupRow::kRecord:
      return 5;
  }
  return -1;
}

// What comes before the checksum.
struct BackupBody {
  explicit BackupBody(const std::filesystem::path& path) : file(path, std::ios::binary) {
    std::error_code error;
    const auto size = static_cast<int64_t>(std::filesystem::file_size(path, error));
    left = size - kWordBytes;
    if (error || !file) status = absl::ErrnoToStatus(error ? error.value() : errno, "reading it");
  }

  bool Take(int64_t size, std::string& bytes) {
    if (size > left) return false;
    left -= size;
    bytes.resize(size);
    return !file.read(bytes.data(), size).fail();
  }

  uint32_t TakeWord() {
    uint32_t word = 0;
    file.read(reinterpret_cast<char*>(&word), kWordBytes);
    left -= kWordBytes;
    return word;
  }

  std::ifstream file;
  int64_t left = 0;
  absl::Status status;
};

}  // namespace

BackupWriter::BackupWriter(Sink sink, bool skip_damaged)
    : sink_(std::move(sink)), skip_damaged_(skip_damaged) {
  Append(kHeader);
}

BackupWriter BackupWriter::Discarding() {
  return {[](std::string_view, bool) { return absl::OkStatus(); }, /*skip_damaged=*/true};
}

void BackupWriter::Add(BackupRow kind, std::initializer_list<absl::AlphaNum> fields) {
  Append(std::string{static_cast<char>(kind), static_cast<char>(fields.size())});
  for (const absl::AlphaNum& field : fields) {
    Append(Word(field.size()));
    Append(field.Piece());
  }
}

void BackupWriter::AddNote(std::string_view key, std::string_view value) {
  Add(BackupRow::kNote, {key, value});
}

void BackupWriter::AddEntry(const EntryChange& entry, Revision revision) {
  if (entry.value) Add(BackupRow::kEntry, {revision, entry.key, *entry.value});
}

bool BackupWriter::AddRecord(const RecordView& record, Revision revision) {
  if (record.vector.empty()) return ok();
  Add(BackupRow::kRecord,
      {revision, record.id, BytesOf(record.vector), record.text, record.payload});
  return ok();
}

void BackupWriter::LeaveOut(const Damage& damage) {
  ++left_out_;
  if (!skip_damaged_) status_.Update(ToStatus(damage));
}

absl::Status BackupWriter::Finish() {
  Append(Word(crc_));
  return ok() ? sink_(chunk_, /*last=*/true) : status_;
}

void BackupWriter::Append(std::string_view bytes) {
  crc_ = Crc32c({bytes}, crc_);
  while (ok() && !bytes.empty()) {
    const std::string_view part = bytes.substr(0, kChunkBytes - chunk_.size());
    chunk_ += part;
    bytes.remove_prefix(part.size());
    if (bytes.empty()) return;
    status_ = sink_(chunk_, /*last=*/false);
    chunk_.clear();
  }
}

absl::Status VerifyBackup(const std::filesystem::path& file) {
  BackupBody body(file);
  ABSL_RETURN_IF_ERROR(body.status);
  std::string bytes;
  if (!body.Take(kHeader.size(), bytes) || !bytes.starts_with(kAnyFormat)) {
    return Invalid("it was not made by `isotrope backup`");
  }
  if (bytes != kHeader) return Unmet("it is in a newer format; upgrade the server");
  uint32_t crc = Crc32c({bytes});
  while (body.left > 0 && body.Take(std::min<int64_t>(body.left, 1 << 20), bytes)) {
    crc = Crc32c({bytes}, crc);
  }
  if (body.TakeWord() == crc && body.file) return absl::OkStatus();
  return absl::DataLossError("it is damaged or cut short");
}

absl::StatusOr<int64_t> BackupNumber(std::string_view field) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(field, &number)) return absl::DataLossError("a number is malformed");
  return number;
}

absl::Status VisitBackup(
    const std::filesystem::path& file,
    absl::FunctionRef<absl::Status(BackupRow, std::span<const std::string>)> visit) {
  const auto malformed = [] { return absl::DataLossError("one of its rows is malformed"); };
  BackupBody body(file);
  ABSL_RETURN_IF_ERROR(body.status);
  std::string head;
  std::vector<std::string> fields;
  if (!body.Take(kHeader.size(), head)) return malformed();
  while (body.left > 0) {
    if (!body.Take(2, head)) return malformed();
    const BackupRow kind{head[0]};
    if (FieldsOf(kind) != static_cast<uint8_t>(head[1])) return malformed();
    fields.resize(FieldsOf(kind));
    for (std::string& field : fields) {
      if (!body.Take(body.TakeWord(), field)) return malformed();
    }
    ABSL_RETURN_IF_ERROR(visit(kind, fields));
  }
  return absl::OkStatus();
}

}  // namespace isotrope
