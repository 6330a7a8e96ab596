// An evaluation in the forms that other tools read.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "isotrope/v1/evaluation_service.pb.h"

namespace isotrope::cli {

// A row for each variant and metric, or for each variant, query and metric.
std::string ToCsv(const v1::Report& report, bool per_query);

// "query Q0 document rank cosine tag". InvalidArgument: an id holds white space.
absl::StatusOr<std::string> ToTrecRun(const v1::VariantReport& variant, const std::string& tag);

}  // namespace isotrope::cli
