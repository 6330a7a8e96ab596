#include "client/cli/files/record_file.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace isotrope::cli {
namespace {

// The server's limits.
constexpr size_t kMaxIdBytes = 1024;
constexpr size_t kMaxContentBytes = size_t{1} << 20;

absl::Status CheckVector(std::span<const float> vector, size_t dimension,
                         const RecordReader& source) {
  if (vector.empty()) return source.Error("no vector: expected numbers in \"vector\"");
  if (vector.size() != dimension) {
    return source.Error(absl::StrCat("the vector has dimension ", vector.size(),
                                     ", but the rows before it have ", dimension));
  }
  if (dimension > kMaxDimension) {
    return source.Error(
        absl::StrCat("the vector has dimension ", dimension, "; the limit is ", kMaxDimension));
  }
  if (const auto bad = std::ranges::find_if_not(vector, [](float x) { return std::isfinite(x); });
      bad != vector.end()) {
    return source.Error(absl::StrCat("vector[", bad - vector.begin(), "] is ",
                                     std::isnan(*bad) ? "NaN" : "infinite"));
  }
  if (std::ranges::all_of(vector, [](float x) { return x == 0; })) {
    return source.Error("the vector is all zeros, so it has no direction");
  }
  return absl::OkStatus();
}

absl::Status CheckSizes(const v1::Record& record, const RecordReader& source) {
  const auto check = [&](std::string_view part, std::string_view bytes, size_t limit) {
    if (bytes.size() <= limit) return absl::OkStatus();
    return source.Error(
        absl::StrCat("the ", part, " has ", bytes.size(), " bytes; the limit is ", limit));
  };
  ABSL_RETURN_IF_ERROR(check("id", record.id(), kMaxIdBytes));
  ABSL_RETURN_IF_ERROR(check("text", record.text(), kMaxContentBytes));
  return check("payload", record.payload(), kMaxContentBytes);
}

// Joins a bare matrix to its side file, row by row.
absl::StatusOr<bool> NextJoined(RecordReader& matrix, RecordReader& side, v1::Record& record) {
  v1::Record bare;
  ABSL_ASSIGN_OR_RETURN(const bool has_vector, matrix.Next(bare));
  ABSL_ASSIGN_OR_RETURN(const bool has_record, side.Next(record));
  if (has_vector && !has_record) return matrix.Error("there are more vectors than --records");
  if (has_record && !has_vector) return side.Error("there are more --records than vectors");
  if (!record.vector().empty()) return side.Error("--records must not have vectors of their own");
  if (!bare.id().empty() || !bare.text().empty() || !bare.payload().empty()) {
    return matrix.Error("--records needs bare vectors, but this row has other fields");
  }
  record.mutable_vector()->Swap(bare.mutable_vector());
  return has_vector;
}

}  // namespace

absl::Status ForEachRow(const RecordFile& file, absl::FunctionRef<absl::Status(Row&)> visit) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<RecordReader> main, OpenRecordReader(file.path));
  std::unique_ptr<RecordReader> side;
  if (!file.side_path.empty()) {
    ABSL_ASSIGN_OR_RETURN(side, OpenRecordReader(file.side_path));
  }

  size_t dimension = 0;
  for (uint64_t number = 0;; ++number) {
    Row row{.source = side ? *side : *main};
    v1::Record& record = row.record;
    ABSL_ASSIGN_OR_RETURN(const bool more,
                          side ? NextJoined(*main, *side, record) : main->Next(record));
    if (!more) {
      if (number > 0) return absl::OkStatus();
      return absl::InvalidArgumentError(absl::StrCat(file.path, ": the file has no rows"));
    }
    if (number == 0) dimension = record.vector().size();
    row.id_is_made_up = record.id().empty();
    if (row.id_is_made_up) record.set_id(absl::StrCat(file.id_prefix, number));
    ABSL_RETURN_IF_ERROR(CheckVector(record.vector(), dimension, *main));
    ABSL_RETURN_IF_ERROR(CheckSizes(record, row.source));
    ABSL_RETURN_IF_ERROR(visit(row));
  }
}

absl::StatusOr<std::vector<v1::Record>> ReadRecords(const std::string& path) {
  std::vector<v1::Record> records;
  ABSL_RETURN_IF_ERROR(ForEachRow({.path = path}, [&](Row& row) {
    records.push_back(std::move(row.record));
    return absl::OkStatus();
  }));
  return records;
}

absl::StatusOr<FileSummary> CheckRecords(const RecordFile& file,
                                         absl::FunctionRef<void(double)> on_progress) {
  FileSummary summary;
  // Two hashes stand for each id: 16 bytes however long it is, and too many bits to collide.
  absl::flat_hash_set<std::pair<size_t, size_t>> seen;
  ABSL_RETURN_IF_ERROR(ForEachRow(file, [&](Row& row) {
    const std::string& id = row.record.id();
    if (!seen.emplace(absl::HashOf(id), std::hash<std::string>()(id)).second) {
      return row.source.Error(absl::StrCat("the id \"", id, "\" is used by an earlier row"));
    }
    ++summary.rows;
    summary.made_up_ids += row.id_is_made_up ? 1 : 0;
    summary.dimension = row.record.vector().size();
    on_progress(row.source.Progress());
    return absl::OkStatus();
  }));
  return summary;
}

}  // namespace isotrope::cli
