#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/service/cluster.h"

namespace isotrope {

// The newest revision that every shard is known to have, while the store is down.
class Ceiling {
 public:
  static constexpr Revision kNone = std::numeric_limits<Revision>::max();

  Revision get() const { return revision_; }
  void LowerTo(Revision revision) {
    for (Revision now = get(); revision < now && !revision_.compare_exchange_weak(now, revision);) {
    }
  }
  void Lift() { revision_ = kNone; }

 private:
  std::atomic<Revision> revision_ = kNone;
};

// The shards that other nodes hold, as of one revision and in one view.
struct RemoteShards {
  // One shard's answer, which the task keeps.
  struct Answer {
    const wire::AskResponse& head() const { return pieces.front(); }
    void ForEachRecord(absl::FunctionRef<void(const wire::Record&)> visit) const;

    std::vector<wire::AskResponse> pieces;
  };
  using Answers = std::vector<std::shared_ptr<const Answer>>;

  // Questions that are under way, so that the caller can work on its own shard meanwhile.
  class Round {
   public:
    // Tries other replicas, and waits for one that is catching up or indexing.
    // Unavailable: names a shard that has not answered.
    // Outdated(): a shard cannot serve this revision.
    absl::StatusOr<Answers> Await(Task& task);

   private:
    friend RemoteShards;
    struct Asked {
      std::unique_ptr<wire::AskRequest> question;
      std::unique_ptr<Peers::Call> call;
    };

    absl::StatusOr<Answer> AwaitOne(Asked& asked, const Task& task) const;

    const RemoteShards* shards_ = nullptr;
    std::vector<Asked> asked_;
  };

  // Fills in the question for a shard, and says whether to ask it.
  using Question = absl::FunctionRef<bool(uint32_t shard, wire::AskRequest&)>;

  // Asks every other shard that is not left out. `own_too` is for a version whose index this node
  // is still building, which another replica of its shard may have.
  Round Ask(Question question, bool own_too = false) const;

  Cluster* cluster = nullptr;
  wire::AskRequest subject;     // The revision and the view, without a question.
  size_t total = 0;             // The records in view, on all shards.
  std::set<uint32_t> left_out;  // For partial results.
  // Of the version numbered zero, which is not committed yet.
  std::shared_ptr<const store::v1::Transform> staged;
  std::shared_ptr<Ceiling> ceiling;
  std::shared_ptr<void> pin;  // While it lives, the other nodes are told to keep the revision.
};

// The shard that an error of Round::Await() is about.
std::optional<uint32_t> MissingShard(const absl::Status& status);

}  // namespace isotrope
