// Which arm of an experiment answers a caller, and how a reply's id remembers it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "isotrope/store/v1/experiment.pb.h"

namespace isotrope {

struct Assignment {
  // A stable hash, salted by the experiment so that one's arms do not carry over to the next.
  static Assignment Of(const store::v1::Experiment& experiment, std::string_view key);

  // Absent unless NewReplyId() made `reply_id`.
  static std::optional<Assignment> FromReplyId(std::string_view reply_id);
  // Unique. It holds the assignment itself, so nothing has to be stored for each reply.
  std::string NewReplyId() const;

  uint64_t experiment_id = 0;
  uint8_t arm = 0;
  uint8_t cohort = 0;
};

uint64_t UnpredictableNumber();

}  // namespace isotrope
