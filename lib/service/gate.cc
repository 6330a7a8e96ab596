#include "lib/service/gate.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "lib/base/errors.h"
#include "lib/eval/comparison.h"
#include "lib/eval/significance.h"
#include "lib/service/library.h"
#include "lib/service/matched_set.h"

namespace isotrope {
namespace {

// The chance of any false fail, shared among the sets.
constexpr double kGateLevel = 0.05;

absl::Status Weigh(const Snapshot& snapshot, const Version& live, const Version& candidate,
                   const MatchedSet& matched, const v1::Measure& measure, v1::Evidence& evidence,
                   Task& task) {
  const v1::Metric metric = measure.metric();
  const bool saw_labels = live.about.report().saw_labels() || candidate.about.report().saw_labels();
  ABSL_ASSIGN_OR_RETURN(const eval::Testbed testbed, matched.FairPart(saw_labels, metric));

  const auto values_under = [&](const Version& version) -> absl::StatusOr<eval::Values> {
    if (metric == v1::METRIC_SPEARMAN || !candidate.about.loaded()) {
      const auto contender = eval::Contender::Alone(testbed.library, version.recipe.transform);
      ABSL_ASSIGN_OR_RETURN(auto outcome, eval::Outcome::Of(contender, testbed, measure.k(), task));
      return outcome.values.at(metric);
    }
    ABSL_ASSIGN_OR_RETURN(
        const eval::Rankings served,
        RankAsServed(snapshot, version, *testbed.library, testbed.queries, measure.k(), task));
    return eval::ScoreRankings(metric, measure.k(), testbed.queries, served);
  };
  ABSL_ASSIGN_OR_RETURN(const eval::Values before, values_under(live));
  ABSL_ASSIGN_OR_RETURN(const eval::Values after, values_under(candidate));

  const auto sets = static_cast<double>(snapshot.catalogue->evaluation_sets.size());
  *evidence.mutable_measure() = measure;
  evidence.set_count(CountFor(metric, testbed));
  evidence.set_before(eval::Mean(before));
  evidence.set_after(eval::Mean(after));
  *evidence.mutable_difference() = eval::Compare(metric, before, after, 1 - kGateLevel / sets);
  evidence.set_max_loss(matched.summary.max_loss());
  evidence.set_unknown_ids(matched.summary.unknown_ids());
  // Two versions that both find nothing have not been told apart.
  const bool blind = evidence.before() == 0 && evidence.after() == 0;
  evidence.set_verdict(blind ? v1::VERDICT_INCONCLUSIVE
                             : eval::Judge(evidence.difference(), evidence.max_loss()));
  return absl::OkStatus();
}

// A set of both queries and pairs gives evidence on each.
absl::Status WeighSet(const Snapshot& snapshot, const Version& live, const Version& candidate,
                      const stored::EvaluationSet& set, v1::LabelMove& move, Task& task) {
  const auto add = [&]() -> v1::Evidence& {
    v1::Evidence& evidence = *move.add_evidence();
    evidence.set_set(set.summary().name());
    return evidence;
  };
  v1::Evidence& first = add();
  ABSL_ASSIGN_OR_RETURN(const MatchedSet matched, MatchedSet::Of(snapshot, set, task));
  ABSL_ASSIGN_OR_RETURN(v1::Measure measure, matched.Resolve());
  ABSL_RETURN_IF_ERROR(Weigh(snapshot, live, candidate, matched, measure, first, task));
  if (matched.testbed.queries.empty() || matched.testbed.pairs.empty()) return absl::OkStatus();
  measure.set_metric(measure.metric() == v1::METRIC_SPEARMAN ? v1::METRIC_NDCG
                                                             : v1::METRIC_SPEARMAN);
  return Weigh(snapshot, live, candidate, matched, measure, add(), task);
}

std::string InFigures(const v1::Evidence& evidence) {
  if (!evidence.error().empty()) return evidence.error();
  const std::string metric(v1::Metric_Name(evidence.measure().metric()));
  return absl::StrFormat(
      "%s goes from %.4f to %.4f (interval %+.4f to %+.4f; a loss of %g is allowed)",
      absl::AsciiStrToLower(absl::StripPrefix(metric, "METRIC_")), evidence.before(),
      evidence.after(), evidence.difference().low(), evidence.difference().high(),
      evidence.max_loss());
}

}  // namespace

absl::Status GatherEvidence(const Snapshot& snapshot, const Version& candidate, v1::LabelMove& move,
                            Task& task) {
  const Version& live = snapshot.catalogue->live();
  for (const auto& [name, set] : snapshot.catalogue->evaluation_sets) {
    const absl::Status status = WeighSet(snapshot, live, candidate, *set, move, task);
    if (status.ok()) continue;
    if (!absl::IsFailedPrecondition(status) && !absl::IsInvalidArgument(status)) return status;
    v1::Evidence& unusable = *move.mutable_evidence()->rbegin();
    unusable.set_verdict(v1::VERDICT_FAIL);
    unusable.set_error(status.message());
  }
  for (const v1::Evidence& evidence : move.evidence()) {
    move.set_verdict(std::max(move.verdict(), evidence.verdict()));
  }
  return task.Check();
}

absl::Status CheckVerdict(const v1::LabelMove& move, bool require_pass) {
  const bool failed = move.verdict() == v1::VERDICT_FAIL;
  if (move.verdict() == v1::VERDICT_PASS || !(failed || require_pass)) return absl::OkStatus();
  if (move.evidence().empty()) {
    return Unmet("a pass is required, but version ", move.version(),
                 " is unevaluated: the collection has no evaluation set");
  }
  const v1::Evidence& worst =
      *std::ranges::find(move.evidence(), move.verdict(), &v1::Evidence::verdict);
  return Unmet("version ", move.version(), failed ? " fails the gate" : " is inconclusive",
               " on set ", Quoted(worst.set()), ": ", InFigures(worst),
               failed ? "; only force promotes it" : "; a pass is required");
}

}  // namespace isotrope
