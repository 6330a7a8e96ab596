#include "lib/service/assignment.h"

#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "lib/base/hash.h"
#include "lib/stats/sequential.h"

namespace isotrope {
namespace {

static_assert(kCohorts == 256, "a cohort is one byte of a reply id");

// In hexadecimal: the experiment, the arm, the cohort, a random number, and a check on those.
constexpr size_t kCheckedDigits = 16 + 2 + 2 + 16;

std::string WithCheck(std::string_view digits) {
  return absl::StrFormat("%s%08x", digits, static_cast<uint32_t>(HashId(digits)));
}

}  // namespace

Assignment Assignment::Of(const store::v1::Experiment& experiment, std::string_view key) {
  Random hash(HashId(key) ^ experiment.id());
  Assignment assignment{experiment.id(), 0, static_cast<uint8_t>(hash.Below(kCohorts))};
  if (experiment.about().shadow()) return assignment;
  const auto& arms = experiment.about().arms();
  double point = static_cast<double>(hash.Next()) * 0x1p-64;
  while (assignment.arm + 1 < arms.size() && (point -= arms[assignment.arm].share()) >= 0) {
    ++assignment.arm;
  }
  return assignment;
}

std::optional<Assignment> Assignment::FromReplyId(std::string_view reply_id) {
  uint64_t id = 0;
  uint32_t place = 0;
  if (reply_id.size() < kCheckedDigits ||
      reply_id != WithCheck(reply_id.substr(0, kCheckedDigits)) ||
      !absl::SimpleHexAtoi(reply_id.substr(0, 16), &id) ||
      !absl::SimpleHexAtoi(reply_id.substr(16, 4), &place)) {
    return std::nullopt;
  }
  return Assignment{id, static_cast<uint8_t>(place >> 8), static_cast<uint8_t>(place)};
}

std::string Assignment::NewReplyId() const {
  return WithCheck(
      absl::StrFormat("%016x%02x%02x%016x", experiment_id, arm, cohort, UnpredictableNumber()));
}

uint64_t UnpredictableNumber() {
  thread_local Random random = [] {
    std::random_device device;
    return Random(uint64_t{device()} << 32 | device());
  }();
  return random.Next();
}

}  // namespace isotrope
