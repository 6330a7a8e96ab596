// The failures that every kind of store reports in the same words.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/log/log.h"
#include "lib/base/errors.h"
#include "lib/store/store.h"

namespace isotrope {

inline absl::Status CollectionDropped() { return NotFound("the collection was dropped"); }

inline absl::Status CollectionExists(std::string_view name) {
  return absl::AlreadyExistsError(absl::StrCat("collection ", Quoted(name), " already exists"));
}

inline absl::Status AnotherWriteCameFirst() {
  return absl::AbortedError("another write came first; try again");
}

inline absl::Status NewerFormat(int64_t found, int64_t known) {
  return Unmet("it is in format ", found, ", and this Isotrope reads up to ", known,
               "; upgrade the server");
}

// What Store::ReadNotes() makes of those that it left out.
inline absl::Status ReportDamagedNotes(std::span<const Damage> damage) {
  for (const Damage& note : damage) {
    if (note.collection != kServerNotes) return ToStatus(note);
    LOG(ERROR) << ToStatus(note).message();
  }
  return absl::OkStatus();
}

}  // namespace isotrope
