#pragma once

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "google/protobuf/timestamp.pb.h"

namespace isotrope {

inline google::protobuf::Timestamp ToTimestamp(absl::Time time = absl::Now()) {
  const timespec parts = absl::ToTimespec(time);
  google::protobuf::Timestamp timestamp;
  timestamp.set_seconds(parts.tv_sec);
  timestamp.set_nanos(static_cast<int>(parts.tv_nsec / 1000 * 1000));  // The store keeps micros.
  return timestamp;
}

}  // namespace isotrope
