#pragma once

#include "client/cli/files/record_reader.h"

namespace isotrope::cli {

// Reads JSON and JSON Lines, in the layouts that json_rows.h lists. A row is an object, a bare
// array of numbers or, in a side file, a bare id.
absl::StatusOr<std::unique_ptr<RecordReader>> OpenJson(const std::string& path,
                                                       const ReadOptions& options, bool may_be_map);

}  // namespace isotrope::cli
