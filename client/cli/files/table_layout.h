#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/files/record_reader.h"
#include "client/cli/files/table_sample.h"

namespace isotrope::cli {

// How a table of text is laid out.
struct TableLayout {
  char separator = '\t';
  size_t data_offset = 0;          // After any title and header.
  std::vector<std::string> names;  // Without a header they are "1", "2", ...
  FieldNames fields;               // The user's choice, with what the cells show about the rest.
  std::optional<uint64_t> stated_rows;  // From word2vec's first line.
  std::vector<SampledRow> first_rows;
};

// Works it out from the start of the file. InvalidArgument, naming the flag that settles it, where
// two readings would give different vectors.
absl::StatusOr<TableLayout> FindTableLayout(std::string_view text, std::string_view format,
                                            const ReadOptions& options);

}  // namespace isotrope::cli
