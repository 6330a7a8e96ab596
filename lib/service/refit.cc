#include "lib/service/refit.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_format.h"
#include "lib/base/errors.h"
#include "lib/service/drift.h"
#include "lib/service/experiments.h"
#include "lib/service/indexing.h"
#include "lib/service/label_moves.h"
#include "lib/service/matched_set.h"
#include "lib/service/new_version.h"
#include "lib/service/origin.h"
#include "lib/service/timestamps.h"

namespace isotrope {
namespace {

constexpr uint32_t kUsualIntervalSeconds = 3600;
constexpr int kRefitsKept = 100;
constexpr int kRefittedVersionsKept = 3;

// The same records would give the same version, and the same verdict.
bool IsTooSoon(const Snapshot& snapshot, Task& task) {
  const v1::DriftPolicy& policy = *snapshot.catalogue->policy;
  const auto& refits = snapshot.catalogue->refits->refits();
  if (refits.empty()) return false;
  const v1::Refit& last = *refits.rbegin();
  const uint32_t interval =
      policy.has_min_interval_seconds() ? policy.min_interval_seconds() : kUsualIntervalSeconds;
  if (ToTimestamp().seconds() < last.time().seconds() + interval) return true;
  const absl::StatusOr<Census> census = snapshot.TakeCensus(last.revision(), task);
  return !census.ok() || census->written_after < kFewestRowsForDrift;
}

// Somebody has undone what the policy did, so it waits for them to move `live` again.
bool WasOverruled(const Catalogue& catalogue) {
  for (const auto& [number, move] : catalogue.moves | std::views::reverse) {
    if (move->label() != kLiveLabel) continue;
    return move->rollback() &&
           std::ranges::count(catalogue.refits->refits(), move->previous_version(),
                              &v1::Refit::version) > 0;
  }
  return false;
}

absl::Status FitAndPromote(Collection& collection, const Snapshot& snapshot, v1::Refit& refit,
                           Task& task) {
  const absl::Time started = absl::Now();
  const Catalogue& catalogue = *snapshot.catalogue;
  ABSL_ASSIGN_OR_RETURN(const Spec spec, SpecToRefit(snapshot, *catalogue.policy));
  ABSL_RETURN_IF_ERROR(CheckRoomForVersion(snapshot));
  MatchedSet matched;
  if (spec.needs_labels()) {
    ABSL_ASSIGN_OR_RETURN(
        matched, MatchedSet::Of(snapshot, *catalogue.evaluation_sets.begin()->second, task));
  }
  ABSL_ASSIGN_OR_RETURN(Draft draft, FitDraft({snapshot}, spec, matched.testbed, task));
  // A spec that was chosen on some labels has still seen them.
  if (catalogue.policy->spec().empty() && catalogue.live().about.report().saw_labels()) {
    draft.about.mutable_report()->set_saw_labels(true);
  }
  ABSL_ASSIGN_OR_RETURN(
      *draft.about.mutable_index(),
      ResolveIndexOptions(catalogue.live().about.index(), draft.transform->output_dimension()));
  VersionNumber number = 0;
  const auto note_number = [&](const Snapshot& now, Batch&) {
    number = now.catalogue->counters.last_version() + 1;
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(
      AddVersion(collection, std::move(draft), /*job=*/{}, started, task, note_number));
  refit.set_version(number);

  v1::LabelMove move;
  move.set_label(kLiveLabel);
  move.set_caller("drift policy");
  move.set_verdict(v1::VERDICT_UNEVALUATED);
  const std::string name = absl::StrCat(number);
  const absl::Status moved =
      MoveLabel(collection, {.version = name, .require_pass = true}, move, task).status();
  refit.set_verdict(move.verdict());
  return moved;
}

// Deletes the older versions that the policy made, unless a label, an experiment or the next
// rollback needs them.
void DeleteSuperseded(const Catalogue& catalogue, const stored::Refits& refits, Batch& batch) {
  const auto& history = catalogue.labels.find(kLiveLabel)->second.history();
  for (int newer = 0; const v1::Refit& refit : refits.refits() | std::views::reverse) {
    const auto version = catalogue.versions.find(refit.version());
    if (version == catalogue.versions.end() || newer++ < kRefittedVersionsKept) continue;
    if (catalogue.Describe(*version->second).labels().empty() &&
        CheckNotUnderTest(catalogue, refit.version(), "delete").ok() &&
        (history.empty() || *history.rbegin() != refit.version())) {
      CatalogueWriter(batch).RemoveVersion(refit.version());
    }
  }
}

}  // namespace

absl::StatusOr<Spec> SpecToRefit(const Snapshot& snapshot, const v1::DriftPolicy& policy) {
  const Catalogue& catalogue = *snapshot.catalogue;
  const std::string& live = catalogue.live().about.spec();
  if (policy.spec().empty() && (live == "raw" || live == "imported")) {
    return Unmet("live is ", live, ", which cannot be fitted again; give the policy a spec");
  }
  ABSL_ASSIGN_OR_RETURN(const Spec spec, Spec::Parse(policy.spec().empty() ? live : policy.spec(),
                                                     snapshot.info->dimension));
  if (catalogue.evaluation_sets.empty()) {
    return Unmet("a refit is promoted only on the gate's pass, which needs an evaluation set");
  }
  if (spec.needs_labels() && catalogue.evaluation_sets.size() > 1) {
    return Unmet("this spec learns from labels, so a policy needs there to be only one set");
  }
  return spec;
}

std::string ReasonToRefit(const Snapshot& snapshot, const std::optional<v1::Drift>& drift,
                          Task& task) {
  const Catalogue& catalogue = *snapshot.catalogue;
  // A promotion would end the experiment.
  if (IsTooSoon(snapshot, task) || RunningExperiment(catalogue, kLiveLabel) != nullptr) return "";
  if (WasOverruled(catalogue)) return "";
  if (catalogue.policy->refit_on_drift() && drift && drift->drifted()) {
    return absl::StrFormat("%d new records have drifted: effect %.3f, p = %.3f.",
                           drift->new_count(), drift->effect(), drift->p_value());
  }
  const stored::Origin* origin = catalogue.OriginFor(catalogue.live().number()).second;
  if (!catalogue.policy->has_refit_on_growth() || origin == nullptr) return "";
  const double then = std::max<double>(origin->fingerprints_size(), kFewestRowsForDrift);
  if (static_cast<double>(snapshot.count()) < catalogue.policy->refit_on_growth() * then) return "";
  return absl::StrCat("The collection has grown from ", origin->fingerprints_size(), " to ",
                      snapshot.count(), " records.");
}

absl::Status RefitByPolicy(Collection& collection, const Snapshot& snapshot, std::string reason,
                           Task& task) {
  ABSL_ASSIGN_OR_RETURN(const auto claim, collection.Claim("refit"));
  // Another node is at it, or has just been.
  if (claim == nullptr || collection.Current()->catalogue->refits != snapshot.catalogue->refits) {
    return absl::OkStatus();
  }
  v1::Refit refit;
  refit.set_reason(std::move(reason));
  refit.set_revision(snapshot.revision);
  absl::Status outcome = FitAndPromote(collection, snapshot, refit, task);
  if (absl::IsCancelled(outcome) && refit.version() == 0) return outcome;  // It changed nothing.
  refit.set_promoted(outcome.ok());
  refit.set_error(outcome.message());
  *refit.mutable_time() = ToTimestamp();
  const auto record = [&](const Snapshot& now, Batch& batch) {
    stored::Refits refits = *now.catalogue->refits;
    *refits.add_refits() = refit;
    DeleteSuperseded(*now.catalogue, refits, batch);
    if (refits.refits_size() > kRefitsKept) refits.mutable_refits()->DeleteSubrange(0, 1);
    CatalogueWriter(batch).PutRefits(refits);
    return absl::OkStatus();
  };
  return collection.Change(record).status();
}

}  // namespace isotrope
