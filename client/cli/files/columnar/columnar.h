// The functions of ArrowModule. Nothing in this folder may use the API's messages, which belong to
// the program that loads it.
#pragma once

#include "absl/strings/str_cat.h"
#include "arrow/status.h"
#include "client/cli/files/arrow_module.h"

namespace isotrope::cli {

absl::StatusOr<std::unique_ptr<FieldSource>> ReadParquet(const std::string& path);
absl::StatusOr<std::unique_ptr<FieldSource>> ReadIpc(const std::string& path);
absl::StatusOr<std::unique_ptr<ParquetWriter>> WriteParquet(const std::string& path,
                                                            size_t dimension);

inline absl::Status FromArrow(const arrow::Status& status, std::string_view subject) {
  if (status.ok()) return absl::OkStatus();
  const std::string_view message = status.message();
  return absl::InvalidArgumentError(
      absl::StrCat(subject, ": ", message.substr(0, message.find('\n')),
                   status.detail() ? ": " + status.detail()->ToString() : ""));
}

}  // namespace isotrope::cli
