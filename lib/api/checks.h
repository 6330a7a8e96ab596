// Checks on what requests bring. Each fails with InvalidArgument, and names the cause.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "isotrope/v1/types.pb.h"
#include "lib/base/record.h"
#include "lib/simd/vector.h"
#include "lib/store/store.h"

namespace isotrope::api {

// `what` is the kind of thing named, such as "label".
absl::Status CheckName(std::string_view what, std::string_view name);
absl::Status CheckRange(std::string_view field, size_t value, size_t least, size_t most);
absl::Status CheckBetween(std::string_view field, double value, double least, double most);
absl::Status CheckFinite(std::string_view field, double value);
absl::Status CheckEncoder(const CollectionInfo& info, std::string_view encoder);
absl::Status CheckId(std::string_view id);

// The confidence that a request asks for, or the usual one.
absl::StatusOr<double> ConfidenceOf(const auto& request) {
  const double confidence = request.has_confidence() ? request.confidence() : 0.95;
  ABSL_RETURN_IF_ERROR(CheckBetween("confidence", confidence, 0.5, 0.9999));
  return confidence;
}

absl::StatusOr<VectorRef> CheckVector(std::span<const float> vector, size_t dimension);
absl::StatusOr<std::vector<VectorRef>> CheckVectors(
    const google::protobuf::RepeatedPtrField<v1::Vector>& vectors, size_t dimension);
absl::StatusOr<RecordView> CheckRecord(const v1::Record& record, size_t dimension);

}  // namespace isotrope::api
