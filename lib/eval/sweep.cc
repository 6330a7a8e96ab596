#include "lib/eval/sweep.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/eval/lessons.h"
#include "lib/eval/significance.h"

namespace isotrope::eval {

Sweep::Sweep(const Testbed& testbed, const v1::Measure& measure)
    : metric_(measure.metric()),
      folds_{Fold(testbed.Only(kFolds[0]), measure), Fold(testbed.Only(kFolds[1]), measure)} {}

absl::StatusOr<Sweep> Sweep::Prepare(const Testbed& testbed, const v1::Measure& measure,
                                     std::span<const Spec> specs, Fitter& fitter, Task& task) {
  Sweep sweep(testbed, measure);
  const auto raw = Contender::Alone(
      testbed.library,
      std::make_shared<Transform>(Transform::Identity(testbed.library->dimension)));
  sweep.entrants_.push_back({.contenders = {raw, raw}});
  for (const Spec& spec : specs) sweep.entrants_.push_back({.spec = spec});

  task.Begin("fitting candidates");
  std::vector<std::shared_ptr<const Fitted>> fits;
  std::vector<Contender*> places;
  for (size_t fold = 0; fold < kFolds.size(); ++fold) {
    if (std::ranges::any_of(specs, &Spec::needs_labels)) {
      ABSL_ASSIGN_OR_RETURN(Lessons lessons,
                            Learn(testbed.Only(kFolds[1 - fold]), Scaling::kUnitLength, task));
      fitter.Teach(std::move(lessons));
    }
    for (Entrant& entrant : sweep.entrants_ | std::views::drop(1)) {
      ABSL_RETURN_IF_ERROR(task.Check());
      if (fold > 0 && !entrant.spec.needs_labels()) continue;
      absl::StatusOr<Fitted> fit = fitter.Fit(entrant.spec);
      entrant.status.Update(fit.status());
      if (!fit.ok()) continue;
      fits.push_back(std::make_shared<Fitted>(*std::move(fit)));
      places.push_back(&entrant.contenders[fold]);
    }
  }
  for (size_t i = 0; Contender& contender : Contender::Together(testbed.library, fits)) {
    *places[i++] = std::move(contender);
  }
  for (Entrant& entrant : sweep.entrants_) {
    if (!entrant.spec.needs_labels()) entrant.contenders[1] = entrant.contenders[0];
  }

  task.Begin("choosing");
  ABSL_RETURN_IF_ERROR(sweep.Update(sweep.entrants_.front(), /*exactly=*/true, task));
  return sweep;
}

absl::Status Sweep::Try(const Spec& spec, const std::shared_ptr<const Library>& library,
                        std::array<Fitter, 2>& fitters, Task& task) {
  Entrant& entrant = entrants_.emplace_back(spec);
  for (size_t fold = 0; fold < (spec.needs_labels() ? kFolds.size() : 1); ++fold) {
    absl::StatusOr<Fitted> fit = fitters[fold].Fit(spec);
    entrant.status = fit.status();
    if (!fit.ok()) return task.Check();
    entrant.contenders[1] = entrant.contenders[fold] =
        Contender::Alone(library, std::make_shared<Transform>(std::move(fit->transform)));
  }
  return Update(entrant, /*exactly=*/true, task);
}

absl::Status Sweep::Update(Entrant& entrant, bool exactly, Task& task) {
  entrant.exact = exactly || !std::ranges::all_of(folds_, &Fold::can_bound);
  entrant.values.clear();
  for (size_t fold = 0; fold < folds_.size() && entrant.status.ok(); ++fold) {
    const Contender& contender = entrant.contenders[fold];
    const absl::StatusOr<Values> values =
        entrant.exact ? folds_[fold].Score(contender, task) : folds_[fold].Bound(contender, task);
    entrant.status = values.status();
    if (values.ok()) entrant.values.insert(entrant.values.end(), values->begin(), values->end());
  }
  entrant.score = Mean(entrant.values);
  if (entrant.exact) ++exact_scores_;
  entrant.bounded_after = exact_scores_;
  return task.Check();
}

absl::Status Sweep::ScoreAll(Task& task) {
  for (Entrant& entrant : entrants_) {
    if (entrant.exact) continue;
    ABSL_RETURN_IF_ERROR(Update(entrant, /*exactly=*/true, task));
  }
  return absl::OkStatus();
}

absl::StatusOr<const Entrant*> Sweep::BestOf(std::vector<Entrant*> among, double floor,
                                             Task& task) {
  while (true) {
    std::erase_if(among,
                  [&](const Entrant* one) { return !one->status.ok() || one->score <= floor; });
    if (among.empty()) return nullptr;
    Entrant& leader = *std::ranges::max(among, {}, &Entrant::score);
    if (leader.exact) return &leader;
    // A bound that later scores may have tightened is taken again before it earns a full scan.
    ABSL_RETURN_IF_ERROR(Update(leader, /*exactly=*/leader.bounded_after == exact_scores_, task));
  }
}

absl::StatusOr<const Entrant*> Sweep::Best(Task& task) {
  std::vector<Entrant*> all;
  for (Entrant& entrant : entrants_ | std::views::drop(1)) all.push_back(&entrant);
  return BestOf(std::move(all), std::numeric_limits<double>::lowest(), task);
}

absl::StatusOr<const Entrant*> Sweep::Smallest(double max_loss, double confidence, Task& task) {
  std::map<size_t, std::vector<Entrant*>> by_dimension;
  for (Entrant& entrant : entrants_ | std::views::drop(1)) {
    if (entrant.status.ok()) by_dimension[entrant.output_dimension()].push_back(&entrant);
  }
  const Entrant& raw = entrants_.front();
  for (const auto& [dimension, rivals] : by_dimension) {
    ABSL_ASSIGN_OR_RETURN(const Entrant* best, BestOf(rivals, raw.score - max_loss, task));
    if (best != nullptr && Judge(Compare(metric_, raw.values, best->values, confidence),
                                 max_loss) == v1::VERDICT_PASS) {
      return best;
    }
  }
  return nullptr;
}

}  // namespace isotrope::eval
