#include "lib/service/jobs.h"

#include <algorithm>

#include "absl/log/log.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/footprint.h"
#include "lib/service/limits.h"
#include "lib/service/timestamps.h"

namespace isotrope {
namespace {

constexpr size_t kJobsKept = 100;

bool Unfinished(const std::pair<const uint64_t, v1::Job>& entry) {
  return !entry.second.has_end_time();
}

absl::Status Interrupted() {
  return absl::AbortedError("the server stopped before the job ended; start it again");
}

bool HasEnded(const Snapshot& snapshot, uint64_t id) {
  const auto entry = snapshot.catalogue->jobs.find(id);
  return entry == snapshot.catalogue->jobs.end() || !Unfinished(*entry);
}

}  // namespace

struct Jobs::Active {
  Active(v1::Job accepted, const Collection& collection, Jobs& jobs)
      : job(std::move(accepted)), task(jobs.pool_, Priority::kBackground, [&, this] {
          return cancelled || jobs.stopping_ || collection.dropped() ||
                 HasEnded(*collection.Current(), job.id());
        }) {}

  v1::Job Progress() const {
    v1::Job progress;
    progress.set_id(job.id());
    progress.set_node(job.node());
    progress.set_state(v1::JOB_STATE_RUNNING);
    progress.set_stage(task.stage());
    progress.set_progress(task.progress());
    return progress;
  }

  const v1::Job job;
  std::atomic<bool> claimed = false;  // By the job thread, or by a Cancel() that came first.
  std::atomic<bool> cancelled = false;
  Task task;
  absl::Notification ended;
};

absl::StatusOr<v1::Job> Jobs::Start(const std::shared_ptr<Collection>& collection,
                                    std::string description, Body body,
                                    const v1::IndexOptions& index) {
  // Tried now, to refuse at once, but held only while the job runs: those that wait take nothing.
  const auto reserve = [this, collection, index](Reservation& memory) {
    const SnapshotPtr now = collection->Current();
    return memory.Add(
        footprint::OfSpectrum(*now, pool_.size()) + footprint::OfIndex(*now, index, pool_.size()),
        "this job");
  };
  {
    Reservation trial(memory_, Need::kLasting);
    ABSL_RETURN_IF_ERROR(reserve(trial));
  }

  v1::Job job;
  job.set_description(std::move(description));
  job.set_state(v1::JOB_STATE_QUEUED);
  job.set_node(node_);
  *job.mutable_create_time() = ToTimestamp();
  const auto accept = [&](const Snapshot& snapshot, Batch& batch) {
    const auto& jobs = snapshot.catalogue->jobs;
    if (std::cmp_greater_equal(std::ranges::count_if(jobs, Unfinished), limits::kUnfinishedJobs)) {
      return Exhausted("unfinished jobs for one collection", limits::kUnfinishedJobs);
    }
    CatalogueWriter writer(batch);
    if (jobs.size() >= kJobsKept)
      writer.RemoveJob(std::ranges::find_if_not(jobs, Unfinished)->first);
    stored::Counters counters = snapshot.catalogue->counters;
    counters.set_last_job(counters.last_job() + 1);
    job.set_id(counters.last_job());
    writer.PutCounters(counters);
    writer.PutJob(job);
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(collection->Change(accept).status());

  auto active = std::make_shared<Active>(job, *collection, *this);
  absl::MutexLock lock(mu_);
  active_[{collection->info().id, job.id()}] = active;
  thread_.Post([this, collection, active, reserve, body = std::move(body)]() mutable {
    if (active->claimed.exchange(true)) return;
    absl::Status outcome = active->task.Check();
    if (outcome.ok()) {
      Reservation memory(memory_, Need::kLasting);
      outcome = reserve(memory);
      if (outcome.ok()) outcome = body(*collection, active->job, active->task);
    }
    if (absl::IsCancelled(outcome) && !active->cancelled) outcome = Interrupted();
    const absl::Status recorded = Retire(*collection, *active, outcome);
    LOG_IF(ERROR, !recorded.ok() && !absl::IsNotFound(recorded))
        << "a job's end is lost: " << recorded.message();
  });
  return job;
}

v1::Job Jobs::Describe(const Collection& collection, v1::Job job) const {
  if (job.has_end_time()) return job;
  const std::shared_ptr<Active> active = Find(collection, job.id());
  if (active != nullptr && active->claimed) job.MergeFrom(active->Progress());
  absl::MutexLock lock(mu_);
  if (const auto heard = elsewhere_.find(job.node()); heard != elsewhere_.end()) {
    const auto& [about, progress] = heard->second;
    if (about == collection.info().id && progress.id() == job.id()) job.MergeFrom(progress);
  }
  return job;
}

std::optional<v1::Job> Jobs::ProgressIn(const Collection& collection) const {
  absl::MutexLock lock(mu_);
  for (const auto& [key, active] : active_) {
    if (key.first == collection.info().id && active->claimed) return active->Progress();
  }
  return std::nullopt;
}

void Jobs::HearOf(const Collection& collection, v1::Job progress) {
  if (progress.node() == node_) return;
  absl::MutexLock lock(mu_);
  if (elsewhere_.size() > kJobsKept) elsewhere_.clear();  // Most of those nodes are long gone.
  auto& latest = elsewhere_[progress.node()];
  latest = {collection.info().id, std::move(progress)};
}

void Jobs::Await(const Collection& collection, uint64_t id, absl::Duration timeout) const {
  const absl::Time deadline = absl::Now() + timeout;
  if (const auto active = Find(collection, id))
    active->ended.WaitForNotificationWithTimeout(timeout);
  // The end of another node's job comes by the log.
  while (!HasEnded(*collection.Current(), id) && absl::Now() < deadline) {
    absl::SleepFor(absl::Milliseconds(5));
  }
}

absl::Status Jobs::Cancel(Collection& collection, uint64_t id) {
  const std::shared_ptr<Active> active = Find(collection, id);
  if (active == nullptr) return End(collection, id, absl::CancelledError("cancelled"));
  active->cancelled = true;
  if (active->claimed.exchange(true)) return absl::OkStatus();
  return Retire(collection, *active, active->task.Check());
}

absl::Status Jobs::FailUnfinished(Collection& collection) {
  const auto fail = [](const Snapshot& snapshot, Batch& batch) {
    for (const auto& entry : snapshot.catalogue->jobs) {
      if (Unfinished(entry)) CatalogueWriter(batch).PutJob(Ended(entry.second, Interrupted()));
    }
    return absl::OkStatus();
  };
  return collection.Change(fail).status();
}

v1::Job Jobs::Ended(v1::Job job, const absl::Status& outcome) {
  if (outcome.ok()) {
    job.set_state(v1::JOB_STATE_SUCCEEDED);
    job.set_progress(1);
  } else {
    job.set_state(absl::IsCancelled(outcome) ? v1::JOB_STATE_CANCELLED : v1::JOB_STATE_FAILED);
    job.set_error_code(outcome.raw_code());
    job.set_error(outcome.message());
  }
  *job.mutable_end_time() = ToTimestamp();
  return job;
}

std::shared_ptr<Jobs::Active> Jobs::Find(const Collection& collection, uint64_t id) const {
  absl::MutexLock lock(mu_);
  const auto found = active_.find({collection.info().id, id});
  return found == active_.end() ? nullptr : found->second;
}

absl::Status Jobs::End(Collection& collection, uint64_t id, const absl::Status& outcome) {
  const auto record = [&](const Snapshot& snapshot, Batch& batch) {
    if (!HasEnded(snapshot, id)) {
      CatalogueWriter(batch).PutJob(Ended(snapshot.catalogue->jobs.at(id), outcome));
    }
    return absl::OkStatus();
  };
  return collection.Change(record).status();
}

absl::Status Jobs::Retire(Collection& collection, Active& active, const absl::Status& outcome) {
  absl::Status recorded = End(collection, active.job.id(), outcome);
  active.ended.Notify();
  absl::MutexLock lock(mu_);
  active_.erase({collection.info().id, active.job.id()});
  return recorded;
}

}  // namespace isotrope
