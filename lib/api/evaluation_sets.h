// What the handlers that take labels share.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "lib/service/snapshot.h"

namespace isotrope::api {

absl::Status CheckMeasure(const v1::Measure& measure);

// The labels with their defaults filled in. InvalidArgument: names what is wrong with them, short
// of matching them with the records.
absl::StatusOr<stored::EvaluationSet> CheckLabels(const CollectionInfo& info, std::string_view name,
                                                  const v1::EvaluationSet& labels);

// ResourceExhausted: the collection has as many sets as it may.
absl::Status StoreSet(const Catalogue& catalogue, const stored::EvaluationSet& set, Batch& batch);

}  // namespace isotrope::api
