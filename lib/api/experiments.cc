#include "lib/api/experiments.h"

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/service/experiments.h"
#include "lib/service/indexing.h"
#include "lib/service/limits.h"
#include "lib/service/timestamps.h"

namespace isotrope::api {
namespace {

absl::StatusOr<const stored::Experiment*> FindExperiment(const Snapshot& snapshot,
                                                         std::string_view name) {
  const auto found = snapshot.catalogue->experiments.find(name);
  if (found == snapshot.catalogue->experiments.end())
    return NotFound("no experiment ", Quoted(name));
  return &found->second;
}

// All but the arms.
absl::StatusOr<v1::Experiment> SettingsOf(const v1::StartExperimentRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckName("experiment", request.name()));
  ABSL_RETURN_IF_ERROR(
      CheckRange("the number of challengers", request.challengers_size(), 1, limits::kChallengers));
  v1::Experiment about;
  about.set_name(request.name());
  about.set_label(request.label().empty() ? kLiveLabel : request.label());
  about.set_shadow(request.shadow());
  const v1::Outcome usual = request.shadow() ? v1::OUTCOME_EMPTY : v1::OUTCOME_CLICKS;
  about.set_outcome(request.outcome() == v1::OUTCOME_UNSPECIFIED ? usual : request.outcome());
  ABSL_ASSIGN_OR_RETURN(const double confidence, ConfidenceOf(request));
  about.set_confidence(confidence);
  *about.mutable_start_time() = ToTimestamp();
  if (!v1::Outcome_IsValid(about.outcome())) return Invalid("unknown outcome");
  if (about.shadow() && about.outcome() != v1::OUTCOME_EMPTY) {
    return Invalid("nobody sees a shadow's hits, so it cannot be decided by clicks or ratings");
  }
  return about;
}

absl::Status AddArms(const v1::StartExperimentRequest& request, const Snapshot& snapshot,
                     v1::Experiment& about) {
  const auto label = snapshot.catalogue->labels.find(about.label());
  if (label == snapshot.catalogue->labels.end())
    return NotFound("no label ", Quoted(about.label()));
  about.add_arms()->set_version(label->second.version());

  double unclaimed = 1;
  int even_arms = 1;
  for (const v1::Challenger& challenger : request.challengers()) {
    if (challenger.has_share() && !(challenger.share() > 0 && challenger.share() <= 1)) {
      return Invalid("a share must be above 0 and at most 1, got ", challenger.share());
    }
    unclaimed -= challenger.share();
    even_arms += challenger.has_share() ? 0 : 1;
  }
  if (!about.shadow() && unclaimed < 1e-9) {
    return Invalid("the challengers' shares add up to ", 1 - unclaimed,
                   ", which leaves the control nothing");
  }
  const double even = about.shadow() ? 1 : unclaimed / even_arms;
  about.mutable_arms(0)->set_share(even);
  for (const v1::Challenger& challenger : request.challengers()) {
    ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot.ResolveLoaded(challenger.version()));
    const Catalogue& catalogue = *snapshot.catalogue;
    if (!about.shadow() && catalogue.ProbabilityOf(label->second.version()) != nullptr &&
        catalogue.ProbabilityOf(version->number()) == nullptr) {
      return Unmet(
          "searches with min_probability would fail: the control has a probability curve, and "
          "version ",
          version->number(), " has none; fit one first");
    }
    v1::Arm& arm = *about.add_arms();
    arm.set_version(version->number());
    arm.set_share(challenger.has_share() ? challenger.share() : even);
  }
  return absl::OkStatus();
}

void Compare(const CohortMean& arm, const CohortMean& control, double alpha, v1::Measurement& out) {
  out.set_value(arm.mean());
  const auto interval = &arm == &control ? std::nullopt : CompareAnytime(arm, control, alpha);
  if (!interval) return;
  out.mutable_difference()->set_estimate(interval->estimate);
  out.mutable_difference()->set_low(interval->low);
  out.mutable_difference()->set_high(interval->high);
}

v1::Standing StandingOn(v1::Outcome outcome, const v1::ArmReport& report) {
  const v1::Measurement& feedback =
      outcome == v1::OUTCOME_RATING ? report.rating() : report.clicks();
  const bool lower_is_better = outcome == v1::OUTCOME_EMPTY;
  const v1::Difference& difference = (lower_is_better ? report.empty() : feedback).difference();
  if (difference.low() <= 0 && difference.high() >= 0) return v1::STANDING_UNDECIDED;
  return (difference.high() < 0) == lower_is_better ? v1::STANDING_BETTER : v1::STANDING_WORSE;
}

void ReportArm(const v1::Experiment& about, const ArmResults& arm, const ArmResults& control,
               v1::ArmReport& out) {
  const double alpha = (1 - about.confidence()) / (about.arms_size() - 1);  // Bonferroni.
  out.set_queries(static_cast<uint64_t>(arm.empty.count()));
  out.set_latency_p50_ms(absl::ToDoubleMilliseconds(arm.Latency(0.5)));
  out.set_latency_p99_ms(absl::ToDoubleMilliseconds(arm.Latency(0.99)));
  Compare(arm.empty, control.empty, alpha, *out.mutable_empty());
  if (!about.shadow()) Compare(arm.clicks, control.clicks, alpha, *out.mutable_clicks());
  out.set_ratings(static_cast<uint64_t>(arm.rating.count()));
  if (out.ratings() > 0) Compare(arm.rating, control.rating, alpha, *out.mutable_rating());
  if (&arm != &control) out.set_standing(StandingOn(about.outcome(), out));
  if (arm.traffic.served_hits() > 0) {
    out.set_overlap(static_cast<double>(arm.traffic.shared_hits()) / arm.traffic.served_hits());
  }
  out.set_dropped(arm.traffic.dropped());
  out.set_failed(arm.traffic.failed());
}

}  // namespace

absl::Status StartExperiment(Call call, const v1::StartExperimentRequest& request,
                             v1::StartExperimentResponse& response) {
  stored::Experiment experiment;
  experiment.set_id(UnpredictableNumber());
  ABSL_ASSIGN_OR_RETURN(*experiment.mutable_about(), SettingsOf(request));
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  for (const SnapshotPtr now = collection->Current();
       const auto& challenger : request.challengers()) {
    if (const auto version = now->catalogue->Resolve(challenger.version()); version.ok()) {
      ABSL_RETURN_IF_ERROR(AwaitIndexes(*collection, (*version)->number(), call.task));
    }
  }
  return Write(*collection, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
    const Catalogue& catalogue = *snapshot.catalogue;
    if (catalogue.experiments.contains(request.name())) {
      return absl::AlreadyExistsError(
          absl::StrCat("experiment ", Quoted(request.name()), " already exists"));
    }
    ABSL_RETURN_IF_ERROR(
        CheckRoom(catalogue.experiments, request.name(), limits::kExperiments, "experiments"));
    if (const auto* running = RunningExperiment(catalogue, request.label())) {
      return Unmet("experiment ", Quoted(running->about().name()), " is running on that label");
    }
    ABSL_RETURN_IF_ERROR(AddArms(request, snapshot, *experiment.mutable_about()));
    CatalogueWriter(batch).PutExperiment(experiment);
    *response.mutable_experiment() = experiment.about();
    return absl::OkStatus();
  });
}

absl::Status StopExperiment(Call call, const v1::StopExperimentRequest& request,
                            v1::StopExperimentResponse& response) {
  return Write(
      call, request, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const auto* experiment, FindExperiment(snapshot, request.name()));
        if (!experiment->about().has_end_time()) {
          StopExperimentOn(*snapshot.catalogue, experiment->about().label(), batch);
        }
        return absl::OkStatus();
      });
}

absl::Status GetExperiment(Call call, const v1::GetExperimentRequest& request,
                           v1::GetExperimentResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const auto* experiment, FindExperiment(*snapshot, request.name()));
  ABSL_ASSIGN_OR_RETURN(const auto arms,
                        call.engine.ledger().Read(snapshot->info->id, *experiment));
  *response.mutable_experiment() = experiment->about();
  for (int i = 0; const ArmResults& arm : arms) {
    v1::ArmReport& report = *response.add_arms();
    report.set_version(experiment->about().arms(i++).version());
    ReportArm(experiment->about(), arm, arms.front(), report);
  }
  return absl::OkStatus();
}

absl::Status ListExperiments(Call call, const v1::ListExperimentsRequest& request,
                             v1::ListExperimentsResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  for (const auto& [name, experiment] : snapshot->catalogue->experiments) {
    *response.add_experiments() = experiment.about();
  }
  return absl::OkStatus();
}

absl::Status DeleteExperiment(Call call, const v1::DeleteExperimentRequest& request,
                              v1::DeleteExperimentResponse& response) {
  CollectionId collection = 0;
  uint64_t id = 0;
  ABSL_RETURN_IF_ERROR(
      Write(call, request, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const auto* experiment, FindExperiment(snapshot, request.name()));
        if (!experiment->about().has_end_time()) {
          return Unmet("experiment ", Quoted(request.name()), " is running; stop it first");
        }
        collection = snapshot.info->id;
        id = experiment->id();
        CatalogueWriter(batch).RemoveExperiment(request.name());
        return absl::OkStatus();
      }));
  return call.engine.ledger().Forget(collection, id);
}

absl::Status RecordFeedback(Call call, const v1::RecordFeedbackRequest& request,
                            v1::RecordFeedbackResponse&) {
  if (!request.clicked() && !request.has_rating()) return Invalid("give a click or a rating");
  ABSL_RETURN_IF_ERROR(CheckBetween("rating", request.rating(), 0, 1));
  const std::optional<Assignment> assignment = Assignment::FromReplyId(request.reply_id());
  if (!assignment) return Invalid(Quoted(request.reply_id()), " is not the reply_id of a search");
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, call.engine.Read(request.collection(), 0));
  for (const auto& [name, experiment] : snapshot->catalogue->experiments) {
    if (experiment.id() == assignment->experiment_id &&
        assignment->arm < experiment.about().arms_size()) {
      return call.engine.ledger().RecordFeedback(
          snapshot->info->id, *assignment, request.reply_id(), request.clicked(),
          request.has_rating() ? std::optional(request.rating()) : std::nullopt);
    }
  }
  return NotFound("that reply belongs to no experiment of collection ",
                  Quoted(request.collection()));
}

}  // namespace isotrope::api
