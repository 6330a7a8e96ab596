#include "lib/service/history.h"

#include <utility>

#include "absl/time/clock.h"

namespace isotrope {
namespace {

constexpr absl::Duration kKeptWhenSuperseded = absl::Seconds(10);
constexpr absl::Duration kLengthOfHold = absl::Seconds(20);
constexpr absl::Duration kTimeBetweenHolds = absl::Seconds(3);
// Most requests have ended by then, and need no hold.
constexpr absl::Duration kTimeBeforeHold = absl::Milliseconds(50);

}  // namespace

History::Moment History::Add(Snapshot::View share, size_t total) {
  const Revision revision = share->revision;
  const absl::Time now = absl::Now();
  absl::MutexLock lock(mu_);
  entries_.erase(entries_.upper_bound(revision), entries_.end());
  if (!entries_.empty() && entries_.rbegin()->first < revision) {
    entries_.rbegin()->second.superseded = now;
  }
  std::erase_if(entries_, [&](const auto& entry) {
    return entry.first + kRevisions <= revision && entry.second.is_free(now);
  });
  Moment& moment = entries_[revision].moment;
  moment = {std::move(share), total, moment.pin ? moment.pin : std::make_shared<bool>()};
  return moment;
}

History::Moment History::At(Revision revision) const {
  absl::ReaderMutexLock lock(mu_);
  const auto found = entries_.find(revision);
  return found == entries_.end() ? Moment() : found->second.moment;
}

bool History::Has(LogPosition position) const {
  absl::ReaderMutexLock lock(mu_);
  const auto found = entries_.find(position.revision);
  return found != entries_.end() && found->second.moment.share->position() == position;
}

void History::Hold(Revision revision) {
  absl::MutexLock lock(mu_);
  const auto found = entries_.find(revision);
  if (found != entries_.end()) found->second.held_until = absl::Now() + kLengthOfHold;
}

std::vector<Revision> History::DueToHold() {
  const absl::Time now = absl::Now();
  std::vector<Revision> due;
  absl::MutexLock lock(mu_);
  for (auto& [revision, entry] : entries_) {
    if (entry.is_read() && entry.superseded < now - kTimeBeforeHold &&
        entry.announced < now - kTimeBetweenHolds) {
      entry.announced = now;
      due.push_back(revision);
    }
  }
  return due;
}

void History::ForgetOld() {
  const absl::Time now = absl::Now();
  absl::MutexLock lock(mu_);
  std::erase_if(entries_, [&](const auto& entry) {
    return entry.second.superseded < now - kKeptWhenSuperseded && entry.second.is_free(now);
  });
}

}  // namespace isotrope
