// Abseil's own matchers need a library that conda-forge does not build.
#pragma once

#include "absl/status/statusor.h"
#include "gmock/gmock.h"

namespace isotrope {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <class T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER(IsOk, "") { return StatusOf(arg).ok(); }

MATCHER_P2(FailsWith, code, words, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && status.message().find(words) != std::string_view::npos;
}

}  // namespace isotrope
