#include "lib/service/calibration.h"

#include <algorithm>
#include <iterator>
#include <string>

#include "lib/base/errors.h"
#include "lib/service/baselines.h"
#include "lib/service/library.h"

namespace isotrope {

absl::StatusOr<Calibrator> Calibrator::For(const Snapshot& snapshot, const Version& version,
                                           const v1::ThresholdGoal& goal, Task& task, size_t k) {
  ABSL_ASSIGN_OR_RETURN(const auto set, snapshot.catalogue->FindEvaluationSet(goal.set()));
  ABSL_ASSIGN_OR_RETURN(const MatchedSet matched, MatchedSet::Of(snapshot, *set, task));
  v1::Measure recall;
  recall.set_metric(v1::METRIC_RECALL);
  if (k > 0) recall.set_k(k);
  ABSL_ASSIGN_OR_RETURN(recall, matched.Resolve(recall));
  ABSL_ASSIGN_OR_RETURN(const eval::Testbed testbed,
                        matched.FairPart(version.about.report().saw_labels(), recall.metric()));
  if (goal.has_rejection() && testbed.unanswerable.empty()) {
    return Unmet("a goal for rejection needs a set with unanswerable queries");
  }

  Calibrator calibrator(snapshot, version);
  calibrator.k_ = recall.k();
  calibrator.queries_ = testbed.queries;
  std::ranges::copy(testbed.unanswerable, std::back_inserter(calibrator.queries_));
  ABSL_ASSIGN_OR_RETURN(calibrator.rankings_, RankAsServed(snapshot, version, *testbed.library,
                                                           calibrator.queries_, recall.k(), task));
  return calibrator;
}

absl::StatusOr<std::vector<eval::ThresholdCurve::Result>> Calibrator::ResultsUnder(
    v1::BaselineChoice& baseline, Task& task) const {
  std::vector<Baseline> measured(queries_.size());
  const auto measure = [&](const Snapshot& records, std::span<const eval::Query> own,
                           std::span<const size_t> places) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Baselines baselines,
                          Baselines::Choose(records, version_, baseline,
                                            Baselines::Default::kQueryIfProvisional, task));
    baseline = baselines.choice();
    ABSL_ASSIGN_OR_RETURN(const MappedQueries mapped,
                          eval::MapQueries(version_.transform(), own, task));
    ABSL_ASSIGN_OR_RETURN(
        const auto each,
        baselines.ForEach(
            mapped.unit, [&](size_t q) { return own[q].side() == Side::kRecord; }, task));
    for (size_t q = 0; q < own.size(); ++q) measured[places[q]] = each[q];
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(ForEachTenant(snapshot_, queries_, task, measure));

  std::vector<eval::ThresholdCurve::Result> results;
  for (size_t q = 0; q < queries_.size(); ++q) {
    ABSL_RETURN_IF_ERROR(Baselines::RequireZ(measured[q]));
    const eval::Answers* answers = queries_[q].answers.get();
    auto& result = results.emplace_back();
    result.answerable = answers != nullptr;
    if (result.answerable) result.answers = answers->ideal.size();
    for (const eval::Hit& hit : rankings_[q].hits()) {
      result.hits.push_back(
          {measured[q].ZOf(hit.cosine), result.answerable && answers->GradeOf(hit.document) > 0});
    }
  }
  return results;
}

absl::StatusOr<eval::ThresholdCurve> Calibrator::CurveUnder(v1::BaselineChoice& baseline,
                                                            Task& task) const {
  ABSL_ASSIGN_OR_RETURN(const auto results, ResultsUnder(baseline, task));
  return eval::ThresholdCurve(results);
}

absl::StatusOr<v1::VersionThreshold> WorkOutThreshold(const Snapshot& snapshot,
                                                      const Version& version,
                                                      const v1::ThresholdGoal& goal, Task& task,
                                                      std::optional<double> at) {
  v1::VersionThreshold threshold;
  threshold.set_version(version.number());
  *threshold.mutable_baseline() = goal.baseline();
  ABSL_ASSIGN_OR_RETURN(const Calibrator calibrator,
                        Calibrator::For(snapshot, version, goal, task));
  ABSL_ASSIGN_OR_RETURN(const eval::ThresholdCurve curve,
                        calibrator.CurveUnder(*threshold.mutable_baseline(), task));
  if (const auto point = at ? curve.At(*at) : curve.Reaching(goal))
    *threshold.mutable_point() = *point;
  return threshold;
}

absl::Status CheckReached(const v1::VersionThreshold& threshold, const v1::ThresholdGoal& goal) {
  if (threshold.has_point()) return absl::OkStatus();
  std::string figures;
  if (goal.has_precision()) absl::StrAppend(&figures, ", precision ", goal.precision());
  if (goal.has_recall()) absl::StrAppend(&figures, ", recall ", goal.recall());
  if (goal.has_rejection()) absl::StrAppend(&figures, ", rejection ", goal.rejection());
  if (goal.has_answered()) absl::StrAppend(&figures, ", answered ", goal.answered());
  return Unmet("no z lets version ", threshold.version(),
               " reach the default threshold's goal (set ", Quoted(goal.set()), figures, ")");
}

v1::DefaultThreshold WithThreshold(v1::DefaultThreshold all, const v1::VersionThreshold& one) {
  auto& versions = *all.mutable_versions();
  google::protobuf::erase_if(versions,
                             [&](const auto& old) { return old.version() == one.version(); });
  *versions.Add() = one;
  std::sort(versions.begin(), versions.end(),
            [](const auto& a, const auto& b) { return a.version() < b.version(); });
  return all;
}

}  // namespace isotrope
