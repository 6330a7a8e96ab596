#include "lib/service/remote_shards.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "lib/base/errors.h"

namespace isotrope {
namespace {

// Other calls take turns on the same replicas, so the next try may not reach the next one.
constexpr int kMostTries = 12;
constexpr absl::Duration kPauseWhileWaiting = absl::Milliseconds(5);
constexpr absl::Duration kLongestWait = absl::Hours(1);  // For a job, which has no deadline.
constexpr std::string_view kShardPayload = "isotrope/missing-shard";

absl::Status Missing(const wire::AskRequest& question, const absl::Status& cause) {
  absl::Status status = absl::UnavailableError(absl::StrCat(
      "shard ", question.shard(), "/", question.shards(), " is missing: ", cause.message()));
  status.SetPayload(kShardPayload, absl::Cord(absl::StrCat(question.shard())));
  return status;
}

}  // namespace

void RemoteShards::Answer::ForEachRecord(absl::FunctionRef<void(const wire::Record&)> visit) const {
  for (const wire::AskResponse& piece : pieces) std::ranges::for_each(piece.records(), visit);
}

RemoteShards::Round RemoteShards::Ask(Question question, bool own_too) const {
  Round round;
  round.shards_ = this;
  for (uint32_t shard = 0; shard < cluster->share.of; ++shard) {
    if (left_out.contains(shard) || (shard == cluster->share.index && !own_too)) continue;
    auto request = std::make_unique<wire::AskRequest>(subject);
    request->set_shard(shard);
    if (!question(shard, *request)) continue;
    auto call = cluster->peers.Ask(shard, *request);
    round.asked_.push_back({std::move(request), std::move(call)});
  }
  return round;
}

absl::StatusOr<RemoteShards::Answers> RemoteShards::Round::Await(Task& task) {
  Answers answers;
  for (Asked& asked : asked_) {
    if (!task.MayWait()) return absl::InternalError("a computing thread asked another node");
    ABSL_ASSIGN_OR_RETURN(Answer answer, AwaitOne(asked, task));
    task.Keep(answers.emplace_back(std::make_shared<Answer>(std::move(answer))));
  }
  return answers;
}

absl::StatusOr<RemoteShards::Answer> RemoteShards::Round::AwaitOne(Asked& asked,
                                                                   const Task& task) const {
  Peers& peers = shards_->cluster->peers;
  const wire::AskRequest& question = *asked.question;
  const absl::Time give_up = absl::Now() + kLongestWait;
  std::optional<Revision> stuck_at;
  bool passed_by = false;
  absl::Status failure;
  for (int tries = 1;; asked.call = peers.Ask(question.shard(), question)) {
    auto pieces = asked.call->Await(task);
    if (pieces.ok() && !pieces->front().has_stuck_at()) return Answer{*std::move(pieces)};
    ABSL_RETURN_IF_ERROR(task.Check());
    failure = pieces.ok() ? absl::UnavailableError("it has lost PostgreSQL") : pieces.status();
    if (absl::IsResourceExhausted(failure) || absl::IsNotFound(failure)) {
      return About(failure, "shard ", question.shard(), "/", question.shards());
    }
    if (absl::IsAborted(failure) && absl::Now() < give_up) {
      absl::SleepFor(kPauseWhileWaiting);
      continue;
    }
    if (pieces.ok()) stuck_at = std::max(stuck_at.value_or(0), pieces->front().stuck_at());
    passed_by |= IsOutdated(failure);
    if (tries++ == kMostTries || peers.IsDown(question.shard())) break;
    absl::SleepFor(absl::Microseconds(100 * tries * tries));
  }
  // Only while no node can write is an earlier revision as good as the newest.
  if (stuck_at && !shards_->cluster->store_is_up) {
    shards_->ceiling->LowerTo(*stuck_at);
  } else if (!passed_by) {
    return Missing(question, failure);
  }
  return Outdated(absl::StrCat("shard ", question.shard(), "/", question.shards(),
                               " cannot serve revision ", question.revision()));
}

std::optional<uint32_t> MissingShard(const absl::Status& status) {
  const std::optional<absl::Cord> payload = status.GetPayload(kShardPayload);
  uint32_t shard = 0;
  if (!payload || !absl::SimpleAtoi(std::string(*payload), &shard)) return std::nullopt;
  return shard;
}

}  // namespace isotrope
