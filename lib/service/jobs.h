#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "isotrope/v1/job_service.pb.h"
#include "isotrope/v1/version_service.pb.h"
#include "lib/base/pool.h"
#include "lib/service/collection.h"
#include "lib/service/memory_budget.h"

namespace isotrope {

// Runs jobs one at a time, at background priority. The catalogue records that a job was accepted
// and how it ended; only its progress is kept here. Thread-safe.
class Jobs {
 public:
  // A body that succeeds has committed Ended(job, OkStatus()) in one batch with its result, so a
  // crash leaves both or neither. If it fails, that is recorded for it.
  using Body = absl::AnyInvocable<absl::Status(Collection&, const v1::Job&, Task&)>;

  // `node` is empty in an embedded server.
  Jobs(Pool& pool, MemoryBudget& memory, std::string node)
      : pool_(pool), memory_(memory), node_(std::move(node)) {}

  // A job reserves the memory to fit a version with this `index`, which is the most that any takes.
  // ResourceExhausted: that is not there, or too many of the collection's jobs are unfinished.
  absl::StatusOr<v1::Job> Start(const std::shared_ptr<Collection>& collection,
                                std::string description, Body body,
                                const v1::IndexOptions& index = {});

  // A job of the catalogue, with its progress.
  v1::Job Describe(const Collection& collection, v1::Job job) const;
  void Await(const Collection& collection, uint64_t id, absl::Duration timeout) const;
  absl::Status Cancel(Collection& collection, uint64_t id);
  // Fails the running job and those that wait.
  void Stop() { stopping_ = true; }

  // Records as failed the jobs that a crash cut off.
  static absl::Status FailUnfinished(Collection& collection);

  // Records how a job ended, unless it has. Whichever node runs it then stops.
  static absl::Status End(Collection& collection, uint64_t id, const absl::Status& outcome);

  // For a cluster: whether this node has the job, the stage and progress of the one that it is
  // running, and those of another node's.
  bool IsHere(const Collection& collection, uint64_t id) const {
    return Find(collection, id) != nullptr;
  }
  std::optional<v1::Job> ProgressIn(const Collection& collection) const;
  void HearOf(const Collection& collection, v1::Job progress);

  static v1::Job Ended(v1::Job job, const absl::Status& outcome);

 private:
  struct Active;

  std::shared_ptr<Active> Find(const Collection& collection, uint64_t id) const;
  absl::Status Retire(Collection& collection, Active& active, const absl::Status& outcome);

  Pool& pool_;
  MemoryBudget& memory_;
  const std::string node_;
  std::atomic<bool> stopping_ = false;
  mutable absl::Mutex mu_;
  std::map<std::pair<CollectionId, uint64_t>, std::shared_ptr<Active>> active_ ABSL_GUARDED_BY(mu_);
  // The latest news from each other node, and the collection that it is about.
  std::map<std::string, std::pair<CollectionId, v1::Job>> elsewhere_ ABSL_GUARDED_BY(mu_);
  Pool thread_{1, Priority::kBackground};  // Last, so that it is joined first.
};

}  // namespace isotrope
