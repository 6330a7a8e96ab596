#include "lib/service/study.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "lib/base/errors.h"
#include "lib/eval/comparison.h"
#include "lib/service/library.h"

namespace isotrope {
namespace {

bool SawLabels(const Variant& variant) {
  if (const Spec* spec = std::get_if<Spec>(&variant.source)) return spec->needs_labels();
  return std::get<const Version*>(variant.source)->about.report().saw_labels();
}

absl::StatusOr<Draft> DraftFor(const Study& study, const Variant& variant, Task& task) {
  if (const Spec* spec = std::get_if<Spec>(&variant.source)) {
    absl::StatusOr<Draft> draft = FitDraft({*study.snapshot}, *spec, study.matched.testbed, task);
    if (!draft.ok()) return About(draft.status(), "spec ", spec->ToString());
    return draft;
  }
  const Version& version = *std::get<const Version*>(variant.source);
  return Draft{version.recipe.transform, version.about};
}

// Keeps the queries that every testbed has, in one order, so that their figures pair up.
absl::Status KeepCommonQueries(std::span<eval::Testbed> testbeds, v1::Metric metric) {
  if (metric == v1::METRIC_SPEARMAN)
    return Unmet("collections are compared by queries, not by pairs");
  absl::flat_hash_map<std::string_view, size_t> holders;
  for (const eval::Testbed& testbed : testbeds) {
    for (const eval::Query& query : testbed.queries) ++holders[query.id];
  }
  for (eval::Testbed& testbed : testbeds) {
    std::erase_if(testbed.queries,
                  [&](const eval::Query& query) { return holders[query.id] < testbeds.size(); });
    std::ranges::sort(testbed.queries, {}, &eval::Query::id);
    testbed.pairs.clear();
  }
  return testbeds.front().queries.empty()
             ? Unmet("the collections' sets have no query id in common")
             : absl::OkStatus();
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
  const auto study_of = [&](const Variant& variant) -> const Study& {
    return variant.elsewhere ? *variant.elsewhere : study;
  };
  std::vector<eval::Testbed> testbeds;
  for (const Variant& variant : variants) {
    ABSL_ASSIGN_OR_RETURN(testbeds.emplace_back(), study_of(variant).matched.FairPart(
                                                       report.held_out(), study.measure.metric()));
  }
  if (std::ranges::any_of(variants,
                          [](const Variant& variant) { return variant.elsewhere != nullptr; })) {
    ABSL_RETURN_IF_ERROR(KeepCommonQueries(testbeds, study.measure.metric()));
  }
  const size_t k = study.measure.k();
  std::vector<eval::Outcome> outcomes;
  for (const Variant& variant : variants) {
    const eval::Testbed& testbed = testbeds[outcomes.size()];
    const Snapshot& snapshot = *study_of(variant).snapshot;
    ABSL_ASSIGN_OR_RETURN(const Draft draft, DraftFor(study_of(variant), variant, task));
    v1::VariantReport& described = *report.add_variants();
    described.set_version(draft.about.number());
    if (variant.elsewhere) described.set_collection(snapshot.info->name);
    described.set_spec(draft.about.spec());
    described.set_output_dimension(draft.transform->output_dimension());

    task.Begin("ranking");
    const auto contender = eval::Contender::Alone(testbed.library, draft.transform);
    ABSL_ASSIGN_OR_RETURN(outcomes.emplace_back(), eval::Outcome::Of(contender, testbed, k, task));
    if (!draft.about.loaded() || testbed.queries.empty()) continue;
    ABSL_ASSIGN_OR_RETURN(const eval::Rankings served,
                          RankAsServed(snapshot, *std::get<const Version*>(variant.source),
                                       *testbed.library, testbed.queries, k, task));
    *described.mutable_index() = eval::LossOf(served, outcomes.back(), testbed, study.measure);
  }
  eval::Describe(testbeds.front(), outcomes, options.with_queries(), report);
  return report;
}

}  // namespace isotrope
