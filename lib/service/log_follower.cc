#include "lib/service/log_follower.h"

#include <set>
#include <utility>

#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"

namespace isotrope {
namespace {

// Far longer than the largest write takes to apply.
constexpr absl::Duration kLongestRefresh = absl::Seconds(10);
constexpr int kMostRefreshes = 3;

}  // namespace

absl::Status LogFollower::Poll() {
  const auto heads = heads_.Read({});
  if (heads == nullptr) return absl::OkStatus();
  for (const auto& [id, head] : heads->collections) {
    const auto collection = engine_.FindById(id);
    if (collection != nullptr && collection->Current()->position() != head) Start(collection, head);
  }
  return engine_.HasNames(heads->names) ? absl::OkStatus() : engine_.ReadNames();
}

absl::Status LogFollower::Refresh(std::span<const std::string> names, const Task& task) {
  for (int tries = 1;; ++tries) {
    // If the store has just gone down or lost a collection, the next try finds that out.
    absl::Status status = RefreshOnce(names, task);
    if (absl::IsAborted(status)) return absl::UnavailableError(status.message());
    if ((!absl::IsUnavailable(status) && !absl::IsNotFound(status)) || tries == kMostRefreshes) {
      return status;
    }
  }
}

absl::Status LogFollower::RefreshOnce(std::span<const std::string> names, const Task& task) {
  const auto ids_of_names = [&] {
    std::set<CollectionId> ids;
    for (const std::string& name : names) {
      const auto collection = engine_.Find(name);
      ids.insert(collection.ok() ? (*collection)->info().id : kServerNotes);
    }
    return ids;
  };
  std::set<CollectionId> wanted = ids_of_names();
  auto heads = heads_.Read(wanted);
  if (heads != nullptr && !engine_.HasNames(heads->names)) {
    ABSL_RETURN_IF_ERROR(engine_.ReadNames());
    heads = heads_.Read(wanted = ids_of_names());
  }
  if (heads == nullptr) return absl::OkStatus();
  for (const auto& [id, head] : heads->collections) {
    if (!wanted.empty() && !wanted.contains(id)) continue;
    const auto collection = engine_.FindById(id);
    if (collection == nullptr || collection->history().Has(head)) continue;
    ABSL_RETURN_IF_ERROR(Reach(collection, head, kLongestRefresh, task));
  }
  return absl::OkStatus();
}

absl::Status LogFollower::Reach(const std::shared_ptr<Collection>& collection, LogPosition head,
                                absl::Duration patience, const Task& task) {
  const std::shared_ptr<const Pass> pass = Start(collection, head);
  absl::MutexLock lock(mu_);
  while (!mu_.AwaitWithTimeout(absl::Condition(&pass->done), absl::Milliseconds(10))) {
    ABSL_RETURN_IF_ERROR(task.Check());
    if (collection->history().Has(head)) return absl::OkStatus();
    if (absl::Now() > pass->behind_since + patience) {
      return absl::AbortedError(absl::StrCat("this node is still reading the log of collection ",
                                             Quoted(collection->info().name)));
    }
  }
  return pass->status;
}

std::shared_ptr<const LogFollower::Pass> LogFollower::Start(
    const std::shared_ptr<Collection>& collection, LogPosition head) {
  absl::MutexLock lock(mu_);
  auto& [running, next] = backlogs_[collection.get()];
  if (running != nullptr && running->head == head) return running;
  if (next == nullptr) {
    if (running == nullptr) threads_.Post([this, collection] { Work(*collection); });
    next = std::make_shared<Pass>(head, running ? running->behind_since : absl::Now());
  }
  if (head.revision >= next->head.revision) next->head = head;
  return next;
}

void LogFollower::Work(Collection& collection) {
  absl::MutexLock lock(mu_);
  auto& [running, next] = backlogs_[&collection];
  while ((running = std::exchange(next, nullptr)) != nullptr) {
    running->behind_since = absl::Now();
    mu_.unlock();
    const absl::Status status = collection.CatchUp(running->head);
    WarnOf(status, absl::StrCat("following ", collection.info().name));
    mu_.lock();
    running->status = status;
    running->done = true;
  }
  backlogs_.erase(&collection);
}

}  // namespace isotrope
