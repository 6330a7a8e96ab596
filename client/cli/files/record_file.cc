#include "client/cli/files/record_file.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/files/payload_builder.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"

namespace isotrope::cli {
namespace {

absl::Status CheckVector(std::span<const float> vector, size_t dimension) {
  if (vector.empty()) return Invalid("no vector: its field is empty");
  if (vector.size() != dimension) {
    return Invalid("the vector has dimension ", vector.size(), ", but the rows before it have ",
                   dimension);
  }
  if (dimension > limits::kDimension) {
    return Invalid("the vector has dimension ", dimension, "; the limit is ", limits::kDimension);
  }
  const double length = std::sqrt(std::transform_reduce(
      vector.begin(), vector.end(), 0.0, std::plus(), [](double x) { return x * x; }));
  if (length >= limits::kShortestVector && length <= limits::kLongestVector)
    return absl::OkStatus();
  if (length == 0) return Invalid("the vector is all zeros, so it has no direction");
  const auto bad = std::ranges::find_if_not(vector, [](float x) { return std::isfinite(x); });
  if (bad != vector.end()) {
    return Invalid("vector[", bad - vector.begin(), "] is ", std::isnan(*bad) ? "NaN" : "infinite");
  }
  return Invalid("the vector has length ", length, ", which must be from ", limits::kShortestVector,
                 " to ", limits::kLongestVector);
}

absl::Status CheckSizes(const v1::Record& record, const RecordReader& source) {
  const auto check = [&](std::string_view part, std::string_view bytes, size_t limit) {
    if (bytes.size() <= limit) return absl::OkStatus();
    return source.Error(
        absl::StrCat("the ", part, " has ", bytes.size(), " bytes; the limit is ", limit));
  };
  ABSL_RETURN_IF_ERROR(check("id", record.id(), limits::kIdBytes));
  ABSL_RETURN_IF_ERROR(check("text", record.text(), limits::kTextBytes));
  return check("payload", record.payload(), limits::kPayloadBytes);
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

absl::StatusOr<std::string> CheckTenant(const v1::Record& record, const Tenancy& tenancy) {
  if (tenancy.field.empty()) return "";
  ABSL_ASSIGN_OR_RETURN(std::string own, TenantOf(record.payload(), tenancy.field));
  if (own.empty() && tenancy.tenant.empty()) {
    return Invalid("the row names no tenant in ", Quoted(tenancy.field), "; add it, or --tenant");
  }
  if (tenancy.tenant.empty()) return own;
  if (own.empty() || own == tenancy.tenant) return tenancy.tenant;
  return Invalid("the row's tenant is ", Quoted(own), ", but --tenant is ", Quoted(tenancy.tenant));
}

}  // namespace

absl::Status ForEachRow(const RecordFile& file, absl::FunctionRef<absl::Status(Row&)> visit) {
  ReadOptions options{file.format, file.fields,
                      file.allow_text_only ? Vectors::kOptional : Vectors::kRequired};
  std::unique_ptr<RecordReader> side;
  if (!file.side_path.empty()) {
    ReadOptions side_options{.fields = std::exchange(options.fields, {}),
                             .vectors = Vectors::kElsewhere};
    options.fields.vector.swap(side_options.fields.vector);
    ABSL_ASSIGN_OR_RETURN(side, OpenRecordReader(file.side_path, side_options));
  }
  ABSL_ASSIGN_OR_RETURN(const auto main, OpenRecordReader(file.path, options));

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
    if (dimension == 0) dimension = record.vector().size();
    row.id_is_made_up = record.id().empty();
    if (row.id_is_made_up) record.set_id(absl::StrCat(file.id_prefix, number));
    if (file.allow_text_only && record.vector().empty()) {
      if (record.text().empty()) return main->Error("the row has neither a vector nor text");
    } else if (const absl::Status bad = CheckVector(record.vector(), dimension); !bad.ok()) {
      return main->Error(bad.message());
    }
    ABSL_RETURN_IF_ERROR(CheckSizes(record, row.source));
    ABSL_RETURN_IF_ERROR(visit(row));
  }
}

absl::StatusOr<std::vector<v1::Record>> ReadRecords(const RecordFile& file) {
  std::vector<v1::Record> records;
  ABSL_RETURN_IF_ERROR(ForEachRow(file, [&](Row& row) {
    records.push_back(std::move(row.record));
    return absl::OkStatus();
  }));
  return records;
}

absl::StatusOr<std::vector<v1::Record>> ReadRecords(const std::string& path) {
  return ReadRecords(RecordFile{.path = path});
}

absl::StatusOr<FileSummary> CheckRecords(const RecordFile& file, const Tenancy& tenancy,
                                         absl::FunctionRef<void(double)> on_progress) {
  FileSummary summary;
  // Two hashes stand for each id: 16 bytes however long it is, and too many bits to collide.
  absl::flat_hash_set<std::pair<size_t, size_t>> seen;
  ABSL_RETURN_IF_ERROR(ForEachRow(file, [&](Row& row) {
    const absl::StatusOr<std::string> tenant = CheckTenant(row.record, tenancy);
    if (!tenant.ok()) return row.source.Error(tenant.status().message());
    const std::string id = absl::StrCat(*tenant, "/", row.record.id());
    if (!seen.emplace(absl::HashOf(id), std::hash<std::string>()(id)).second) {
      return row.source.Error(absl::StrCat("the id ", Quoted(row.record.id()),
                                           " is used by an earlier row; choose another field with "
                                           "--id-field, or none with --id-field ''"));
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
