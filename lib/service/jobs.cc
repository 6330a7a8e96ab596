#include "lib/service/jobs.h"

#include <algorithm>

#include "absl/log/log.h"
#include "absl/synchronization/notification.h"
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

}  // namespace

struct Jobs::Active {
  Active(v1::Job accepted, const Collection& collection, Jobs& jobs)
      : job(std::move(accepted)), task(jobs.pool_, Priority::kBackground, [&, this] {
          return cancelled || jobs.stopping_ || collection.dropped();
        }) {}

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
    LOG_IF(ERROR, !recorded.ok() && !collection->dropped()) << "a job's end is lost: " << recorded;
  });
  return job;
}

v1::Job Jobs::Describe(const Collection& collection, v1::Job job) const {
  const std::shared_ptr<Active> active = Find(collection, job.id());
  if (active != nullptr && active->claimed && !job.has_end_time()) {
    job.set_state(v1::JOB_STATE_RUNNING);
    job.set_stage(active->task.stage());
    job.set_progress(active->task.progress());
  }
  return job;
}

void Jobs::Await(const Collection& collection, uint64_t id, absl::Duration timeout) const {
  if (const auto active = Find(collection, id))
    active->ended.WaitForNotificationWithTimeout(timeout);
}

absl::Status Jobs::Cancel(Collection& collection, uint64_t id) {
  const std::shared_ptr<Active> active = Find(collection, id);
  if (active == nullptr) return absl::OkStatus();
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

absl::Status Jobs::Retire(Collection& collection, Active& active, const absl::Status& outcome) {
  const auto record = [&](const Snapshot& snapshot, Batch& batch) {
    const auto entry = snapshot.catalogue->jobs.find(active.job.id());
    if (entry != snapshot.catalogue->jobs.end() && Unfinished(*entry)) {
      CatalogueWriter(batch).PutJob(Ended(active.job, outcome));
    }
    return absl::OkStatus();
  };
  absl::Status recorded = collection.Change(record).status();
  active.ended.Notify();
  absl::MutexLock lock(mu_);
  active_.erase({collection.info().id, active.job.id()});
  return recorded;
}

}  // namespace isotrope
