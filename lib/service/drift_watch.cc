#include "lib/service/drift_watch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "lib/service/drift.h"
#include "lib/service/origin.h"
#include "lib/service/refit.h"

namespace isotrope {
namespace {

constexpr int kRestPerWork = 50;

// All that a result depends on besides the records. Empty where there is no origin.
std::string QuestionOf(const Catalogue& catalogue) {
  const VersionNumber live = catalogue.live().number();
  const stored::Origin* origin = catalogue.OriginFor(live).second;
  if (origin == nullptr) return "";
  return absl::StrCat(live, " ", origin->id(), " ", WithDefaults(catalogue).SerializeAsString());
}

}  // namespace

DriftWatch::DriftWatch(Pool& pool) : pool_(pool) {
  thread_.Post([this] {
    LookEverySecond();
    stopped_.Notify();
  });
}

void DriftWatch::Stop() {
  {
    absl::MutexLock lock(mu_);  // Its release wakes the thread.
    stopping_ = true;
  }
  stopped_.WaitForNotification();
}

void DriftWatch::Follow(const std::shared_ptr<Collection>& collection) {
  absl::MutexLock lock(mu_);
  watched_[collection->info().id].collection = collection;
}

std::optional<v1::Drift> DriftWatch::Latest(const Snapshot& snapshot) const {
  const std::string question = QuestionOf(*snapshot.catalogue);
  absl::ReaderMutexLock lock(mu_);
  const auto found = watched_.find(snapshot.info->id);
  if (found == watched_.end() || found->second.reading.question != question) return std::nullopt;
  return found->second.reading.drift;
}

void DriftWatch::Remember(const Snapshot& snapshot, const v1::Drift& drift) {
  if (drift.comparison() == v1::DRIFT_COMPARISON_SINCE_FIT &&
      drift.version() == snapshot.catalogue->live().number()) {
    Keep(snapshot, drift, absl::InfinitePast());
  }
}

void DriftWatch::Keep(const Snapshot& snapshot, std::optional<v1::Drift> drift, absl::Time due) {
  Reading reading{QuestionOf(*snapshot.catalogue), snapshot.revision, snapshot.count(),
                  std::move(drift)};
  absl::MutexLock lock(mu_);
  Watched& watched = watched_[snapshot.info->id];
  watched.due = std::max(watched.due, due);
  if (reading.revision >= watched.reading.revision) watched.reading = std::move(reading);
}

void DriftWatch::Refresh(const Snapshot& snapshot, const Watched& watched, Task& task) {
  const Catalogue& catalogue = *snapshot.catalogue;
  const Reading& last = watched.reading;
  const stored::Origin* origin = catalogue.OriginFor(catalogue.live().number()).second;
  const absl::Time started = absl::Now();
  if (origin == nullptr || started < watched.due) return;
  const bool same = last.question == QuestionOf(catalogue) && last.count == snapshot.count();
  if (same && last.revision == snapshot.revision) return;
  const absl::StatusOr<Census> census = snapshot.TakeCensus(origin->revision(), task);
  if (!census.ok()) return;
  if (same && census->last_write <= last.revision) return Keep(snapshot, last.drift, watched.due);
  std::optional<v1::Drift> latest;
  if (census->written_after >= kFewestRowsForDrift) {
    Task step = task.Step();
    const auto drift = DriftSinceFit(snapshot, catalogue.live(), {WithDefaults(catalogue)}, step);
    LOG_IF(WARNING, absl::IsInvalidArgument(drift.status()))
        << "drift of " << snapshot.info->name << ": " << drift.status();
    if (drift.ok()) latest = *drift;
  }
  const absl::Time ended = absl::Now();
  Keep(snapshot, std::move(latest), ended + kRestPerWork * (ended - started));
}

void DriftWatch::LookEverySecond() {
  const auto stopping = [this] { return stopping_.load(); };
  while (true) {
    std::vector<Watched> all;
    {
      absl::MutexLock lock(mu_);
      if (mu_.AwaitWithTimeout(absl::Condition(&stopping), absl::Seconds(1))) return;
      std::erase_if(watched_, [](const auto& entry) { return entry.second.collection.expired(); });
      for (const auto& [id, watched] : watched_) all.push_back(watched);
    }
    for (const Watched& watched : all) {
      const std::shared_ptr<Collection> collection = watched.collection.lock();
      if (collection == nullptr || stopping_) continue;
      const SnapshotPtr snapshot = collection->Current();
      Task task(pool_, Priority::kBackground, [&] {
        return stopping_ || collection->dropped() ||
               collection->Current()->catalogue->policy != snapshot->catalogue->policy;
      });
      Refresh(*snapshot, watched, task);
      if (!snapshot->catalogue->policy) continue;
      const std::string reason = ReasonToRefit(*snapshot, Latest(*snapshot), task);
      if (reason.empty()) continue;
      const absl::Status status = RefitByPolicy(*collection, *snapshot, reason, task);
      LOG_IF(WARNING, !status.ok() && task.Check().ok())
          << "the refit of " << snapshot->info->name << " is not recorded: " << status;
    }
  }
}

}  // namespace isotrope
