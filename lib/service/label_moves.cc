#include "lib/service/label_moves.h"

#include <algorithm>

#include "lib/base/errors.h"
#include "lib/service/calibration.h"
#include "lib/service/experiments.h"
#include "lib/service/gate.h"
#include "lib/service/indexing.h"
#include "lib/service/limits.h"
#include "lib/service/probability.h"
#include "lib/service/timestamps.h"

namespace isotrope {
namespace {

constexpr int kRollbacksKept = 256;
constexpr size_t kMovesKept = 4096;

absl::StatusOr<stored::Label> Back(const Catalogue& catalogue, stored::Label label) {
  while (!label.history().empty()) {
    const VersionNumber earlier = *label.history().rbegin();
    label.mutable_history()->RemoveLast();
    if (earlier != label.version() && catalogue.versions.contains(earlier)) {
      label.set_version(earlier);
      return label;
    }
  }
  return Unmet("there is no earlier version to roll back to: live is version ", label.version());
}

// The label as it should be. Sets the move's two versions.
absl::StatusOr<stored::Label> Moved(const Catalogue& catalogue, const Destination& to,
                                    v1::LabelMove& move) {
  ABSL_RETURN_IF_ERROR(CheckRoom(catalogue.labels, move.label(), limits::kLabels, "labels"));
  const auto found = catalogue.labels.find(move.label());
  stored::Label label = found == catalogue.labels.end() ? stored::Label() : found->second;
  move.set_previous_version(label.version());
  if (to.version) {
    ABSL_ASSIGN_OR_RETURN(const Version* target, catalogue.Resolve(*to.version));
    auto& history = *label.mutable_history();
    if (history.size() == kRollbacksKept) history.erase(history.begin());
    if (label.version() != 0) history.Add(label.version());
    label.set_version(target->number());
  } else {
    ABSL_ASSIGN_OR_RETURN(label, Back(catalogue, label));
  }
  move.set_version(label.version());
  return label;
}

// Sets the move's thresholds, and says whether the new version reaches the goal.
absl::Status CarryThreshold(const Snapshot& snapshot, v1::LabelMove& move, Task& task) {
  const Catalogue& catalogue = *snapshot.catalogue;
  const v1::ThresholdGoal& goal = catalogue.threshold.goal();
  const v1::VersionThreshold* before = catalogue.ThresholdOf(move.previous_version());
  const v1::VersionThreshold* known = catalogue.ThresholdOf(move.version());
  if (before != nullptr) *move.mutable_threshold_before() = *before;
  if (move.rollback() && known != nullptr) {  // Restores what served, and at once.
    *move.mutable_threshold_after() = *known;
    return absl::OkStatus();
  }
  const auto previous = snapshot.ResolveLoaded(absl::StrCat(move.previous_version()));
  if (before != nullptr && previous.ok()) {
    const auto today = WorkOutThreshold(snapshot, **previous, goal, task, before->point().z());
    if (today.ok()) *move.mutable_threshold_before() = *today;
  }
  move.mutable_threshold_after()->set_version(move.version());
  ABSL_ASSIGN_OR_RETURN(
      *move.mutable_threshold_after(),
      WorkOutThreshold(snapshot, *catalogue.versions.at(move.version()), goal, task));
  return CheckReached(move.threshold_after(), goal);
}

// Does the slow work of a move, which must not hold up writers.
absl::Status Examine(Collection& collection, SnapshotPtr snapshot, const Destination& to,
                     v1::LabelMove& move, Task& task) {
  const bool gated = move.label() == kLiveLabel && !move.rollback();
  const auto enforce = [&](const absl::Status& objection) {
    if (!gated || objection.ok()) return task.Check();
    move.set_forced(true);
    return to.force ? task.Check() : objection;
  };
  const Version& version = *snapshot->catalogue->versions.at(move.version());
  if (gated) {
    ABSL_RETURN_IF_ERROR(GatherEvidence(*snapshot, version, move, task));
  }
  ABSL_RETURN_IF_ERROR(enforce(CheckVerdict(move, to.require_pass)));
  if (!version.about.loaded()) {
    ABSL_ASSIGN_OR_RETURN(snapshot, LoadVersion(collection, move.version(), task));
  }
  ABSL_RETURN_IF_ERROR(AwaitIndexes(collection, move.version(), task));
  if (snapshot->catalogue->threshold.has_goal()) {
    ABSL_RETURN_IF_ERROR(enforce(CarryThreshold(*snapshot, move, task)));
  }
  if (move.rollback()) return absl::OkStatus();
  return enforce(CarryProbability(collection, move.previous_version(), move.version(), task));
}

}  // namespace

absl::StatusOr<Revision> MoveLabel(Collection& collection, const Destination& to,
                                   v1::LabelMove& move, Task& task) {
  move.set_rollback(!to.version);
  for (const v1::LabelMove asked = move;; move = asked) {
    const SnapshotPtr examined = collection.Current();
    ABSL_RETURN_IF_ERROR(Moved(*examined->catalogue, to, move).status());
    if (move.version() == move.previous_version()) {
      const auto nothing = [](const Snapshot&, Batch&) { return absl::OkStatus(); };
      ABSL_RETURN_IF_ERROR(collection.Change(nothing).status());  // It may not be durable yet.
      return examined->revision;
    }
    ABSL_RETURN_IF_ERROR(Examine(collection, examined, to, move, task));

    bool still_holds = false;
    const auto commit = [&](const Snapshot& now, Batch& batch) -> absl::Status {
      const Catalogue& catalogue = *now.catalogue;
      const auto ends = std::pair(move.previous_version(), move.version());
      ABSL_ASSIGN_OR_RETURN(const stored::Label label, Moved(catalogue, to, move));
      still_holds = ends == std::pair(move.previous_version(), move.version()) &&
                    catalogue.versions.at(move.version())->about.loaded() &&
                    catalogue.JudgesAs(*examined->catalogue);
      if (!still_holds) return absl::OkStatus();
      CatalogueWriter writer(batch);
      writer.PutLabel(move.label(), label);
      if (move.has_threshold_after()) {
        writer.PutThreshold(WithThreshold(catalogue.threshold, move.threshold_after()));
      }
      RecordMove(catalogue, move, batch);
      return absl::OkStatus();
    };
    ABSL_ASSIGN_OR_RETURN(const SnapshotPtr after, collection.Change(commit));
    if (still_holds) return after->revision;
  }
}

void RecordMove(const Catalogue& catalogue, v1::LabelMove& move, Batch& batch) {
  const auto& moves = catalogue.moves;
  *move.mutable_time() = ToTimestamp();
  CatalogueWriter writer(batch);
  writer.PutMove(moves.empty() ? 1 : moves.rbegin()->first + 1, move);
  if (moves.size() >= kMovesKept) writer.RemoveMove(moves.begin()->first);
  StopExperimentOn(catalogue, move.label(), batch);
}

}  // namespace isotrope
