// Statuses with messages built in place.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace isotrope {

// The request is wrong whatever the collection holds.
absl::Status Invalid(const auto&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status NotFound(const auto&... parts) { return absl::NotFoundError(absl::StrCat(parts...)); }

// The request would be fine if the collection were in another state.
absl::Status Unmet(const auto&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

// One more would pass a stated limit.
inline absl::Status Exhausted(std::string_view what, size_t limit) {
  return absl::ResourceExhaustedError(absl::StrCat("the limit on ", what, " is ", limit));
}

// The same status, with what it is about in front.
absl::Status About(const absl::Status& status, const auto&... subject) {
  if (status.ok()) return status;
  absl::Status told(status.code(), absl::StrCat(subject..., ": ", status.message()));
  status.ForEachPayload(
      [&](std::string_view type, const absl::Cord& payload) { told.SetPayload(type, payload); });
  return told;
}

// A user's text for a message: quoted, on one line, and short enough for gRPC's trailers.
inline std::string Quoted(std::string_view text) {
  size_t shown = std::min<size_t>(text.size(), 128);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xc0) == 0x80) --shown;  // UTF-8 tail.
  return absl::StrCat("\"", absl::Utf8SafeCEscape(text.substr(0, shown)),
                      shown < text.size() ? "...\"" : "\"");
}

}  // namespace isotrope
