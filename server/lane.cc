#include "server/lane.h"

#include "absl/strings/str_cat.h"

namespace isotrope {

absl::Status Lane::Enter(absl::Duration time_left) {
  const size_t ahead = in_flight_++;
  if (ahead < pool_.size()) return absl::OkStatus();
  const size_t waiting = ahead - pool_.size();
  const bool full = waiting >= queue_;
  const absl::Duration wait = absl::Seconds(typical_seconds_.load()) * waiting / pool_.size();
  if (!full && wait <= time_left / 2) return absl::OkStatus();

  --in_flight_;
  ++refusals_;
  return absl::ResourceExhaustedError(absl::StrCat(
      "the server is overloaded: ", waiting, " ", name_, " calls are waiting, which is ",
      full ? "the limit" : "too many for this call's deadline", "; try again after a pause"));
}

void Lane::Leave(absl::Duration ran) {
  // A moving average. Two threads at once lose one sample, which does no harm.
  const double typical = typical_seconds_;
  typical_seconds_ = typical + (absl::ToDoubleSeconds(ran) - typical) / 16;
  --in_flight_;
}

}  // namespace isotrope
