#include "lib/service/node.h"

#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"
#include "lib/service/orphans.h"

namespace isotrope {
namespace {

// A start waits this long for damaged records, and a node as long before it asks again.
constexpr absl::Duration kTimeToRecover = absl::Seconds(30);
constexpr absl::Duration kTick = absl::Milliseconds(100);
constexpr absl::Duration kTimeBetweenChores = absl::Seconds(1);
// After this long, the asker does better with another replica.
constexpr absl::Duration kLongestCatchUp = absl::Milliseconds(500);

}  // namespace

Node::Node(Engine& engine, Cluster& cluster, absl::Duration log_age)
    : engine_(engine), cluster_(cluster), log_age_(log_age) {
  threads_.Post([this] { Listen(); });
  threads_.Post([this] { PollWhenNoticed(); });
  threads_.Post([this] { DoChores(); });
  threads_.Post([this] {
    while (!stopping_.WaitForNotificationWithTimeout(kTick)) {
      if (!cluster_.store_is_up) continue;  // Then every revision is kept: see Ceiling.
      for (const auto& collection : engine_.List()) Announce(*collection);
    }
  });
  Task starting(engine_.pool(), Priority::kForeground, Task::After(kTimeToRecover));
  RecoverDamaged(starting);
  threads_.Post([this] {
    while (!stopping_.WaitForNotificationWithTimeout(kTimeBetweenChores)) {
      Task task(engine_.pool(), Priority::kBackground,
                [this] { return stopping_.HasBeenNotified(); });
      if (store_is_up()) RecoverDamaged(task);
    }
  });
}

Node::~Node() {
  absl::MutexLock lock(mu_);  // Its release wakes PollWhenNoticed().
  stopping_.Notify();
  noticed_ = true;
}

absl::Status Node::Refresh(std::span<const std::string> names, const Task& task) {
  ABSL_RETURN_IF_ERROR(CheckNotCutOff());
  return follower_.Refresh(names, task);
}

absl::Status Node::CheckNotCutOff() const {
  if (!cut_off_ || store_is_up()) return absl::OkStatus();
  return absl::UnavailableError("this node has lost PostgreSQL, which other nodes still reach");
}

absl::StatusOr<ShardAnswer> Node::Answer(const wire::AskRequest& question, Task& task) {
  const auto [index, of] = cluster_.share;
  if (question.shard() != index || question.shards() != of) {
    return Unmet("its address in --peers is that of a node of shard ", index, "/", of);
  }
  if (question.collection() == kServerNotes) {
    if (store_is_up()) return ShardAnswer();
    return absl::UnavailableError("it has lost PostgreSQL");
  }
  auto collection = engine_.FindById(question.collection());
  if (collection == nullptr) {
    if (!store_is_up()) return absl::UnavailableError("it has lost PostgreSQL");
    ABSL_RETURN_IF_ERROR(engine_.ReadNames());
    collection = engine_.FindById(question.collection());
  }
  if (collection == nullptr) return NotFound("the collection was dropped");

  const LogPosition position{question.revision(), question.stamp()};
  if (!collection->history().Has(position) && store_is_up() &&
      collection->Current()->revision <= position.revision) {
    absl::Status reached = follower_.Reach(collection, position, kLongestCatchUp, task);
    if (!reached.ok() && !absl::IsUnavailable(reached)) return reached;
  }
  ABSL_RETURN_IF_ERROR(
      Reservation(cluster_.memory, Need::kLasting).Add(question.room(), "this change"));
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
void Node::PollWhenNoticed() {
  while (!stopping_.HasBeenNotified()) {
    WarnOf(follower_.Poll(), "following the log");
    absl::MutexLock lock(mu_);
    mu_.AwaitWithTimeout(absl::Condition(&noticed_), kTimeBetweenChores);
    noticed_ = false;
  }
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
  Orphans orphans;
  for (int seconds_alone = 0; !stopping_.WaitForNotificationWithTimeout(kTimeBetweenChores);) {
    WarnOf(orphans.FailOverdue(engine_, cluster_), "ending a job");
    if (store_is_up()) {
      seconds_alone = 0;
      WarnOf(cluster_.store.TrimLogs(log_age_), "trimming the log");
    } else if (AnotherReachesTheStore()) {
      ++seconds_alone;  // Once is no proof: the other may only have been quicker to connect again.
    }
    cut_off_ = seconds_alone > 1;
  }
}

// Until then, this node's answers are shorter than its replicas'.
void Node::RecoverDamaged(Task& task) {
  std::erase_if(next_recovery_, [](const auto& entry) { return entry.second < absl::Now(); });
  for (const auto& collection : engine_.List()) {
    const CollectionInfo& info = collection->info();
    if (collection->left_out() == 0 || next_recovery_.contains(info.id)) continue;
    WarnOf(collection->RecoverFromReplicas(task),
           absl::StrCat("recovering records of ", info.name));
    if (collection->left_out() > 0) next_recovery_[info.id] = absl::Now() + kTimeToRecover;
  }
}

bool Node::AnotherReachesTheStore() const {
  if (cluster_.peers.empty()) return false;
  wire::AskRequest question;
  question.set_shards(cluster_.share.of);
  const Task briefly(engine_.pool(), Priority::kBackground, Task::After(kTimeBetweenChores));
  for (uint32_t turn = 0; turn < 2 * cluster_.share.of; ++turn) {  // One may reach this very node.
    question.set_shard(turn / 2);
    if (cluster_.peers.Ask(question.shard(), question)->Await(briefly).ok()) return true;
  }
  return false;
}

}  // namespace isotrope
