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
// And none needs one while the others are far from letting its revision go.
constexpr absl::Duration kTimeSafeWithoutHold = absl::Milliseconds(700);
constexpr Revision kRevisionsSafeWithoutHold = History::kRevisions / 16;
// A write copies the last codes of each partition that it adds to, so the revisions of a bulk load
// share little, and go sooner. That still leaves time for a hold to arrive.
constexpr size_t kRowsOfBulkLoad = 1 << 14;
constexpr absl::Duration kKeptInBulkLoad = absl::Seconds(2);

}  // namespace

History::Moment History::Add(Snapshot::View share, size_t total) {
  const Revision revision = share->revision;
  const absl::Time now = absl::Now();
  absl::MutexLock lock(mu_);
  entries_.erase(entries_.upper_bound(revision), entries_.end());
  if (!entries_.empty() && entries_.rbegin()->first < revision) {
    entries_.rbegin()->second.superseded = now;
  }
  const auto is_outgrown = [&](Revision earlier, const Entry& entry) {
    return entry.superseded < now - kKeptInBulkLoad && !share->shards.empty() &&
           share->shards.front().CountWrittenAfter(earlier) > kRowsOfBulkLoad;
  };
  std::erase_if(entries_, [&](const auto& entry) {
    return (entry.first + kRevisions <= revision || is_outgrown(entry.first, entry.second)) &&
           entry.second.is_free(now);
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
    const bool is_at_risk = entry.superseded < now - kTimeSafeWithoutHold ||
                            revision + kRevisionsSafeWithoutHold < entries_.rbegin()->first;
    if (entry.is_read() && is_at_risk && entry.superseded < now - kTimeBeforeHold &&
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
