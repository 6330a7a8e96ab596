#include "lib/service/study.h"

#include <algorithm>
#include <utility>

#include "lib/base/errors.h"
#include "lib/eval/comparison.h"
#include "lib/service/library.h"

namespace isotrope {
namespace {

bool SawLabels(const Variant& variant) {
  if (const Spec* spec = std::get_if<Spec>(&variant)) return spec->needs_labels();
  return std::get<const Version*>(variant)->about.report().saw_labels();
}

absl::StatusOr<Draft> DraftFor(const Study& study, const Variant& variant, Task& task) {
  if (const Spec* spec = std::get_if<Spec>(&variant)) {
    absl::StatusOr<Draft> draft = FitDraft({*study.snapshot}, *spec, study.matched.testbed, task);
    if (!draft.ok()) return About(draft.status(), "spec ", spec->ToString());
    return draft;
  }
  const Version& version = *std::get<const Version*>(variant);
  return Draft{version.recipe.transform, version.about};
}

}  // namespace

v1::Report Study::NewReport() const {
  v1::Report report;
  *report.mutable_set() = matched.summary;
  *report.mutable_measure() = measure;
  report.set_confidence(confidence);
  return report;
}

absl::StatusOr<v1::Report> EvaluateVariants(const Study& study, std::span<const Variant> variants,
                                            const v1::EvaluateRequest& options, Task& task) {
  v1::Report report = study.NewReport();
  report.set_held_out(!options.all_queries() && std::ranges::any_of(variants, SawLabels));
  ABSL_ASSIGN_OR_RETURN(const eval::Testbed testbed,
                        study.matched.FairPart(report.held_out(), study.measure.metric()));
  const size_t k = study.measure.k();
  std::vector<eval::Outcome> outcomes;
  for (const Variant& variant : variants) {
    ABSL_ASSIGN_OR_RETURN(const Draft draft, DraftFor(study, variant, task));
    v1::VariantReport& described = *report.add_variants();
    described.set_version(draft.about.number());
    described.set_spec(draft.about.spec());
    described.set_output_dimension(draft.transform->output_dimension());

    task.Begin("ranking");
    const auto contender = eval::Contender::Alone(testbed.library, draft.transform);
    ABSL_ASSIGN_OR_RETURN(outcomes.emplace_back(), eval::Outcome::Of(contender, testbed, k, task));
    if (!draft.about.loaded() || testbed.queries.empty()) continue;
    ABSL_ASSIGN_OR_RETURN(const eval::Rankings served,
                          RankAsServed(*study.snapshot, *std::get<const Version*>(variant),
                                       *testbed.library, testbed.queries, k, task));
    *described.mutable_index() = eval::LossOf(served, outcomes.back(), testbed, study.measure);
  }
  eval::Describe(testbed, outcomes, options.with_queries(), report);
  return report;
}

}  // namespace isotrope
