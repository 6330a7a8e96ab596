// Chooses a spec on one half of a set, and checks it against raw on the other.

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/base/errors.h"
#include "lib/eval/candidates.h"
#include "lib/eval/comparison.h"
#include "lib/eval/exploration.h"
#include "lib/eval/significance.h"
#include "lib/eval/sweep.h"
#include "lib/service/study.h"

namespace isotrope {
namespace {

absl::Status CheckEnoughToSplit(const Study& study) {
  using eval::Part;
  for (const Part part : {Part::kHeldOut, Part::kFirstFold, Part::kSecondFold}) {
    if (CountFor(study.measure.metric(), study.matched.testbed.Only(part)) >= 2) continue;
    return Unmet(CountFor(study.measure.metric(), study.matched.testbed),
                 " queries or pairs are too few to choose on some and check on the rest");
  }
  return absl::OkStatus();
}

bool HasSeparateQueries(const Study& study) { return !study.set->labels().queries().empty(); }

absl::StatusOr<std::vector<Spec>> BuiltInSpecs(const Study& study, bool smaller, Fitter& fitter) {
  ABSL_ASSIGN_OR_RETURN(const auto spectrum, fitter.PrincipalAxes());
  std::vector<Spec> specs;
  for (const std::string& text :
       smaller ? eval::SmallerCandidates(*spectrum)
               : eval::UsualCandidates(*spectrum, HasSeparateQueries(study))) {
    ABSL_ASSIGN_OR_RETURN(specs.emplace_back(), Spec::Parse(text, spectrum->dimension()));
  }
  return specs;
}

void ListCandidates(const eval::Sweep& sweep, v1::Tuning& tuning) {
  for (const eval::Entrant& entrant : sweep.entrants()) {
    if (entrant.status.ok() && std::isinf(entrant.score)) continue;  // A smaller one sufficed.
    v1::Candidate& candidate = *tuning.add_candidates();
    candidate.set_spec(entrant.spec.ToString());
    candidate.set_trial(&entrant - sweep.entrants().data());
    candidate.set_error(entrant.status.message());
    if (!entrant.status.ok()) continue;
    candidate.set_output_dimension(entrant.output_dimension());
    candidate.set_score(entrant.score);
    candidate.set_exact(entrant.exact);
  }
  std::stable_sort(tuning.mutable_candidates()->begin(), tuning.mutable_candidates()->end(),
                   [](const v1::Candidate& a, const v1::Candidate& b) {
                     return std::pair(a.error().empty(), a.score()) >
                            std::pair(b.error().empty(), b.score());
                   });
}

// Reports raw and any challenger on the held-out half. True if the challenger holds up.
absl::StatusOr<bool> HoldsUp(const Study& study, const eval::Contender& raw,
                             const eval::Entrant* best, const std::optional<Draft>& challenger,
                             double max_loss, v1::Report& report, Task& task) {
  task.Begin("checking");
  const eval::Testbed held_out = study.matched.testbed.Only(eval::Part::kHeldOut);
  std::vector<eval::Outcome> outcomes;
  const auto add = [&](const eval::Contender& contender, std::string_view spec) -> absl::Status {
    v1::VariantReport& variant = *report.add_variants();
    variant.set_spec(spec);
    variant.set_output_dimension(contender.transform->output_dimension());
    ABSL_ASSIGN_OR_RETURN(outcomes.emplace_back(),
                          eval::Outcome::Of(contender, held_out, study.measure.k(), task));
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(add(raw, "raw"));
  if (challenger) {
    // One that learns has now done so from both folds, so its norms are new.
    ABSL_RETURN_IF_ERROR(add(best->spec.needs_labels()
                                 ? eval::Contender::Alone(held_out.library, challenger->transform)
                                 : best->contenders[0],
                             challenger->about.spec()));
  }
  report.set_held_out(true);
  eval::Describe(held_out, outcomes, /*with_queries=*/false, report);
  if (!challenger) return false;
  const auto& differences = report.variants(1).differences();
  return eval::Judge(
             *std::ranges::find(differences, study.measure.metric(), &v1::PairedDifference::metric),
             max_loss) == v1::VERDICT_PASS;
}

std::string_view ReasonFor(bool challenged, bool held_up, bool smaller) {
  if (!challenged) {
    return smaller ? "No smaller candidate is surely within the stated loss on the choosing half."
                   : "No candidate could be fitted.";
  }
  if (smaller) {
    return held_up
               ? "It has the fewest dimensions that are surely within the stated loss."
               : "The held-out half does not rule out a greater loss for the smallest candidate.";
  }
  return held_up ? "It was best on the choosing half, and beats raw on the held-out half."
                 : "The best candidate does not beat raw beyond noise on the held-out half.";
}

}  // namespace

absl::StatusOr<Tuned> TuneTransform(const Study& study, std::vector<Spec> specs,
                                    const v1::TuneRequest& options, Task& task) {
  const absl::Time started = absl::Now();
  ABSL_RETURN_IF_ERROR(CheckEnoughToSplit(study));
  const eval::Testbed& testbed = study.matched.testbed;
  const FitRows rows{*study.snapshot};
  const bool smaller = options.has_max_loss();
  ABSL_ASSIGN_OR_RETURN(Fitter fitter, FitterOn(rows, Scaling::kUnitLength, task));
  if (specs.empty()) {
    ABSL_ASSIGN_OR_RETURN(specs, BuiltInSpecs(study, smaller, fitter));
  }
  std::erase_if(specs, [](const Spec& spec) { return spec.kind == TransformKind::kRaw; });
  const size_t budget = options.has_budget() ? options.budget() : specs.size();
  const bool explore = budget < specs.size() || options.strategy() != v1::TUNE_STRATEGY_UNSPECIFIED;
  if (explore) specs.clear();

  ABSL_ASSIGN_OR_RETURN(eval::Sweep sweep,
                        eval::Sweep::Prepare(testbed, study.measure, specs, fitter, task));
  if (explore) {
    const eval::Exploration search{budget, options.strategy(), options.seed(),
                                   HasSeparateQueries(study)};
    ABSL_RETURN_IF_ERROR(eval::Explore(search, testbed, fitter, sweep, task));
  }
  if (options.exhaustive()) {
    ABSL_RETURN_IF_ERROR(sweep.ScoreAll(task));
  }
  ABSL_ASSIGN_OR_RETURN(
      const eval::Entrant* best,
      smaller ? sweep.Smallest(options.max_loss(), study.confidence, task) : sweep.Best(task));

  Tuned tuned{study.NewReport()};
  if (best != nullptr) {
    ABSL_ASSIGN_OR_RETURN(tuned.draft, FitDraft(rows, best->spec, testbed, task, &fitter));
    tuned.draft->about.mutable_report()->set_saw_labels(true);
  }
  ABSL_ASSIGN_OR_RETURN(const bool held_up,
                        HoldsUp(study, sweep.entrants().front().contenders[0], best, tuned.draft,
                                options.max_loss(), tuned.report, task));
  if (!held_up) tuned.draft.reset();

  v1::Tuning& tuning = *tuned.report.mutable_tuning();
  tuning.set_spec(held_up ? tuned.draft->about.spec() : "raw");
  tuning.set_reason(ReasonFor(best != nullptr, held_up, smaller));
  tuning.set_choosing_count(CountFor(study.measure.metric(), testbed.Choosing()));
  ListCandidates(sweep, tuning);
  tuning.set_seconds(absl::ToDoubleSeconds(absl::Now() - started));
  return tuned;
}

}  // namespace isotrope
