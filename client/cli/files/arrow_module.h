// Arrow's libraries bring the cloud vendors' SDKs with them, and loading those takes longer than
// most commands do. So the code that calls Arrow, in columnar/, is a module that is loaded on
// demand.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/files/field_source.h"

namespace isotrope::cli {

// Writes the columns id, vector, text and payload. An empty text or payload is null.
class ParquetWriter {
 public:
  virtual ~ParquetWriter() = default;
  virtual absl::Status Add(std::string_view id, std::span<const float> vector,
                           std::string_view text, std::string_view payload) = 0;
  virtual absl::Status Finish() = 0;
};

struct ArrowModule {
  absl::StatusOr<std::unique_ptr<FieldSource>> (*read_parquet)(const std::string& path);
  // Either of Arrow's IPC formats: file (Feather) or stream.
  absl::StatusOr<std::unique_ptr<FieldSource>> (*read_ipc)(const std::string& path);
  absl::StatusOr<std::unique_ptr<ParquetWriter>> (*write_parquet)(const std::string& path,
                                                                  size_t dimension);
};

// Loads it from ../lib, as seen from the running program. It stays loaded.
absl::StatusOr<const ArrowModule*> LoadArrowModule();

}  // namespace isotrope::cli
