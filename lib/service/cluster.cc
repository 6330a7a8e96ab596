#include "lib/service/cluster.h"

#include "absl/log/log.h"
#include "lib/base/errors.h"

namespace isotrope {
namespace {

constexpr absl::Duration kLongestWaitForTurn = absl::Seconds(10);

absl::StatusOr<SharedStore::Lock> LockIn(Store& store, std::string_view what,
                                         absl::Duration patience) {
  auto* shared = dynamic_cast<SharedStore*>(&store);
  if (shared == nullptr) return std::make_shared<bool>();
  return shared->Acquire(what, patience);
}

}  // namespace

void WarnOf(const absl::Status& status, std::string_view doing) {
  LOG_IF(WARNING, !status.ok() && !absl::IsUnavailable(status) && !absl::IsNotFound(status))
      << doing << ": " << status.message();
}

absl::StatusOr<SharedStore::Lock> TakeTurn(Store& store, std::string_view what) {
  ABSL_ASSIGN_OR_RETURN(SharedStore::Lock lock, LockIn(store, what, kLongestWaitForTurn));
  if (lock != nullptr) return lock;
  return absl::UnavailableError(absl::StrCat("another node has held the lock ", Quoted(what),
                                             " for ", absl::FormatDuration(kLongestWaitForTurn)));
}

absl::StatusOr<SharedStore::Lock> Volunteer(Store& store, std::string_view what) {
  return LockIn(store, what, absl::ZeroDuration());
}

}  // namespace isotrope
