#include "lib/service/node.h"

#include <set>

#include "absl/log/log.h"
#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"

namespace isotrope {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(100);
constexpr absl::Duration kTimeBetweenChores = absl::Seconds(1);
// A node's lock goes with its connection, so it gets this long to connect again.
constexpr absl::Duration kGraceForJobs = absl::Seconds(3);

std::string PresenceOf(std::string_view node) { return absl::StrCat("node/", node); }

// The store's loss is logged once, by the HeadReader.
void WarnOf(const absl::Status& status, std::string_view doing) {
  LOG_IF(WARNING, !status.ok() && !absl::IsUnavailable(status) && !absl::IsNotFound(status))
      << doing << ": " << status.message();
}

}  // namespace

Node::Node(Engine& engine, Cluster& cluster, absl::Duration log_age)
    : engine_(engine), cluster_(cluster), log_age_(log_age) {
  threads_.Post([this] { Listen(); });
  threads_.Post([this] { FollowLogs(); });
  threads_.Post([this] { DoChores(); });
  threads_.Post([this] {
    while (!stopping_.WaitForNotificationWithTimeout(kTick)) {
      if (!cluster_.store_is_up) continue;  // Then every revision is kept: see Ceiling.
      for (const auto& collection : engine_.List()) Announce(*collection);
    }
  });
}

Node::~Node() {
  absl::MutexLock lock(mu_);  // Its release wakes FollowLogs().
  stopping_.Notify();
  noticed_ = true;
}

absl::Status Node::Refresh(std::span<const std::string> names) {
  while (true) {
    std::set<CollectionId> wanted;
    for (const std::string& name : names) {
      const auto collection = engine_.Find(name);
      wanted.insert(collection.ok() ? (*collection)->info().id : kServerNotes);
    }
    const auto heads = heads_.Read(wanted);
    if (heads == nullptr) return absl::OkStatus();
    absl::Status status;
    if (!engine_.HasNames(heads->names)) {
      status = engine_.ReadNames();
      if (status.ok()) continue;  // The names may stand for other collections now.
    }
    for (const auto& [id, head] : heads->collections) {
      const auto collection =
          wanted.empty() || wanted.contains(id) ? engine_.FindById(id) : nullptr;
      if (collection != nullptr && collection->Current()->revision <= head.revision) {
        status.Update(collection->CatchUp(head));
      }
    }
    return absl::IsUnavailable(status) || absl::IsNotFound(status) ? absl::OkStatus() : status;
  }
}

absl::StatusOr<ShardAnswer> Node::Answer(const wire::AskRequest& question, Task& task) {
  const auto [index, of] = cluster_.share;
  if (question.shard() != index || question.shards() != of) {
    return Unmet("its address in --peers is that of a node of shard ", index, "/", of);
  }
  auto collection = engine_.FindById(question.collection());
  if (collection == nullptr) {
    if (!cluster_.store_is_up) return absl::UnavailableError("it has not seen the collection");
    ABSL_RETURN_IF_ERROR(engine_.ReadNames());
    collection = engine_.FindById(question.collection());
  }
  if (collection == nullptr) return NotFound("the collection was dropped");
  return ShardAnswer::To(question, *collection, task);
}

void Node::Listen() {
  do {
    auto subscription = cluster_.store.Subscribe(PresenceOf(cluster_.node));
    while (subscription.ok() && !stopping_.HasBeenNotified()) {
      const auto notices = (*subscription)->Wait(kTick);
      if (!notices.ok()) break;
      for (const SharedStore::Notice& notice : *notices) Hear(notice);
    }
  } while (!stopping_.WaitForNotificationWithTimeout(kTick));
}

void Node::Hear(const SharedStore::Notice& notice) {
  if (notice.message.empty()) {
    absl::MutexLock lock(mu_);
    noticed_ = true;
    return;
  }
  wire::Bulletin bulletin;
  const auto collection = engine_.FindById(notice.collection);
  if (collection == nullptr || !bulletin.ParseFromString(notice.message)) return;
  if (bulletin.has_reading()) collection->history().Hold(bulletin.reading());
  if (bulletin.has_job()) engine_.jobs().HearOf(*collection, bulletin.job());
}

// Notices only save time: whatever a lost one was about is found within a second.
void Node::FollowLogs() {
  while (!stopping_.HasBeenNotified()) {
    WarnOf(FollowOnce(), "following the log");
    absl::MutexLock lock(mu_);
    mu_.AwaitWithTimeout(absl::Condition(&noticed_), kTimeBetweenChores);
    noticed_ = false;
  }
}

absl::Status Node::FollowOnce() {
  const auto heads = heads_.Read({});
  if (heads == nullptr) return absl::OkStatus();
  absl::Status status = engine_.HasNames(heads->names) ? absl::OkStatus() : engine_.ReadNames();
  for (const auto& [id, head] : heads->collections) {
    if (const auto collection = engine_.FindById(id)) status.Update(collection->CatchUp(head));
  }
  return status;
}

void Node::Announce(Collection& collection) {
  const auto send = [&](const wire::Bulletin& bulletin) {
    WarnOf(cluster_.store.Broadcast(collection.info().id, bulletin.SerializeAsString()),
           "telling the other nodes");
  };
  wire::Bulletin bulletin;
  for (const Revision revision : collection.history().DueToHold()) {
    bulletin.set_reading(revision);
    send(bulletin);
  }
  collection.history().ForgetOld();
  if (const auto progress = engine_.jobs().ProgressIn(collection)) {
    *bulletin.mutable_job() = *progress;
    send(bulletin);
  }
}

void Node::DoChores() {
  while (!stopping_.WaitForNotificationWithTimeout(kTimeBetweenChores)) {
    if (!cluster_.store_is_up) {
      orphans_.clear();
      continue;
    }
    FailOrphanedJobs();
    WarnOf(cluster_.store.TrimLogs(log_age_), "trimming the log");
  }
}

void Node::FailOrphanedJobs() {
  const absl::Time now = absl::Now();
  const auto earlier = std::exchange(orphans_, {});
  for (const auto& collection : engine_.List()) {
    const SnapshotPtr snapshot = collection->Current();
    for (const auto& [id, job] : snapshot->catalogue->jobs) {
      if (job.has_end_time() || engine_.jobs().IsHere(*collection, id)) continue;
      if (job.node() != cluster_.node) {
        const auto vacant = Volunteer(cluster_.store, PresenceOf(job.node()));
        if (!vacant.ok() || *vacant == nullptr) continue;
      }
      const std::pair key(collection->info().id, id);
      const absl::Time since = orphans_[key] = earlier.contains(key) ? earlier.at(key) : now;
      if (now - since < kGraceForJobs) continue;
      const absl::Status cause = absl::AbortedError(
          absl::StrCat("node ", Quoted(job.node()),
                       " stopped or lost the store before the job ended; ", "start it again"));
      WarnOf(Jobs::End(*collection, id, cause), "ending a job");
    }
  }
}

}  // namespace isotrope
