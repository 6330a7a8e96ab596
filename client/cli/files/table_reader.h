#pragma once

#include "client/cli/files/record_reader.h"

namespace isotrope::cli {

// Reads CSV, TSV, and GloVe's and word2vec's text, which are all tables with or without a header.
absl::StatusOr<std::unique_ptr<RecordReader>> OpenTable(const std::string& path,
                                                        const ReadOptions& options);

}  // namespace isotrope::cli
