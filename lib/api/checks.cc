#include "lib/api/checks.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "lib/base/errors.h"
#include "lib/filter/payload.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

absl::Status CheckSize(std::string_view field, std::string_view value, size_t most) {
  if (value.size() <= most) return absl::OkStatus();
  return Invalid("its ", field, " has ", value.size(), " bytes, and the limit is ", most);
}

}  // namespace

absl::Status CheckName(std::string_view what, std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  if (!name.empty() && name.size() <= limits::kNameBytes && absl::ascii_isalnum(name.front()) &&
      std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return Invalid(what, " name ", Quoted(name), " must be 1 to ", limits::kNameBytes,
                 " letters, digits, '_', '-' and '.', and start with a letter or a digit");
}

absl::Status CheckRange(std::string_view field, size_t value, size_t least, size_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return Invalid(field, " must be from ", least, " to ", most, ", got ", value);
}

absl::Status CheckBetween(std::string_view field, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return Invalid(field, " must be a number from ", least, " to ", most, ", got ", value);
}

absl::Status CheckFinite(std::string_view field, double value) {
  if (std::isfinite(value)) return absl::OkStatus();
  return Invalid(field, " must be a finite number, got ", value);
}

absl::Status CheckEncoder(const CollectionInfo& info, std::string_view encoder) {
  if (info.encoder.empty() || info.encoder == encoder) return absl::OkStatus();
  return Invalid("collection ", Quoted(info.name), " holds vectors of encoder ",
                 Quoted(info.encoder), ", but the request names ",
                 encoder.empty() ? "no encoder" : Quoted(encoder));
}

absl::Status CheckId(std::string_view id) {
  return id.empty() ? Invalid("its id is empty") : CheckSize("id", id, limits::kIdBytes);
}

absl::StatusOr<VectorRef> CheckVector(std::span<const float> vector, size_t dimension) {
  if (vector.size() != dimension) {
    return Invalid("its vector has dimension ", vector.size(), ", but the collection has ",
                   dimension);
  }
  const VectorRef ref = VectorRef::Of(vector);
  const float length = 1 / ref.inverse_length;
  if (length >= limits::kShortestVector && length <= limits::kLongestVector) return ref;

  for (size_t i = 0; i < vector.size(); ++i) {
    if (std::isnan(vector[i])) return Invalid("its vector holds NaN at index ", i);
    if (std::isinf(vector[i])) return Invalid("its vector holds infinity at index ", i);
  }
  if (std::ranges::all_of(vector, [](float value) { return value == 0; })) {
    return Invalid("its vector is all zeros, so it has no direction");
  }
  return Invalid("its vector is too ", length < 1 ? "short" : "long", ": lengths must be from ",
                 limits::kShortestVector, " to ", limits::kLongestVector);
}

absl::StatusOr<std::vector<VectorRef>> CheckVectors(
    const google::protobuf::RepeatedPtrField<v1::Vector>& vectors, size_t dimension) {
  std::vector<VectorRef> checked;
  for (const v1::Vector& vector : vectors) {
    const absl::StatusOr<VectorRef> ref = CheckVector(vector.values(), dimension);
    if (!ref.ok()) return About(ref.status(), "vector ", checked.size());
    checked.push_back(*ref);
  }
  return checked;
}

absl::StatusOr<RecordView> CheckRecord(const v1::Record& record, size_t dimension) {
  ABSL_RETURN_IF_ERROR(CheckId(record.id()));
  ABSL_RETURN_IF_ERROR(CheckVector(record.vector(), dimension).status());
  ABSL_RETURN_IF_ERROR(CheckSize("text", record.text(), limits::kTextBytes));
  ABSL_RETURN_IF_ERROR(CheckSize("payload", record.payload(), limits::kPayloadBytes));
  ABSL_RETURN_IF_ERROR(CheckPayload(record.payload()));
  return RecordView{record.id(), record.vector(), record.text(), record.payload()};
}

}  // namespace isotrope::api
