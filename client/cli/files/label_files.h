// Files of judgements and of scored pairs. An error names the line.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "isotrope/v1/evaluation.pb.h"

namespace isotrope::cli {

// TREC's "query iteration document grade", or BEIR's "query-id corpus-id score".
absl::Status ReadQrels(const std::string& path, v1::EvaluationSet& set);

// "id1 id2 score".
absl::Status ReadPairs(const std::string& path, v1::EvaluationSet& set);

}  // namespace isotrope::cli
