#include "lib/service/matched_set.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "lib/base/errors.h"
#include "lib/filter/payload.h"
#include "lib/service/library.h"

namespace isotrope {
namespace {

constexpr size_t kDefaultK = 10;
constexpr double kMostUnknownShare = 0.05;

using AnswersByName = std::map<std::string, std::shared_ptr<eval::Answers>, std::less<>>;

// Counts how many of some names are unknown.
class Tally {
 public:
  void Add(std::string_view name, bool known) { (known ? known_ : unknown_).emplace(name); }
  size_t unknown() const { return unknown_.size(); }

  // Then every known name matches the wrong one of `rows` records with made-up ids.
  bool CountsRowsFromOne(size_t rows) const {
    return unknown() == 1 && unknown_.contains(absl::StrCat(rows)) && !known_.contains("0");
  }

  absl::Status Check(std::string_view names, std::string_view problem) const {
    const size_t all = known_.size() + unknown_.size();
    if (static_cast<double>(unknown()) <= kMostUnknownShare * static_cast<double>(all)) {
      return absl::OkStatus();
    }
    return Unmet(unknown(), " of ", all, " ", names, ", such as ", Quoted(*unknown_.begin()), ", ",
                 problem, "; at most 5% may be unknown");
  }

 private:
  std::set<std::string> known_;
  std::set<std::string> unknown_;
};

eval::Query QueryOf(const CollectionInfo& info, const v1::Record& record,
                    std::shared_ptr<const eval::Answers> answers = {}) {
  return {record.id(),  record.text(),      VectorRef::Of(record.vector()),
          eval::kNoRow, std::move(answers), PrefixOf(info, record)};
}

absl::Status MatchJudgements(const CollectionInfo& info, const v1::EvaluationSet& set,
                             MatchedSet& matched) {
  const std::vector<std::string>& names = matched.testbed.library->names;
  AnswersByName by_query;
  std::map<std::string_view, std::string> prefixes;
  for (const v1::Record& query : set.queries()) prefixes[query.id()] = PrefixOf(info, query);
  Tally documents;
  for (const v1::Judgement& judgement : set.judgements()) {
    auto& answers = by_query[judgement.query()];
    if (answers == nullptr) answers = std::make_shared<eval::Answers>();
    if (!info.tenant_field.empty() && !prefixes.contains(judgement.query())) continue;
    const std::string document = prefixes[judgement.query()] + judgement.document();
    const auto name = std::ranges::lower_bound(names, document);
    const bool known = name != names.end() && *name == document;
    documents.Add(document, known);
    if (judgement.grade() <= 0) continue;
    answers->ideal.push_back(judgement.grade());
    if (known) answers->relevant.emplace_back(name - names.begin(), judgement.grade());
  }

  std::set<std::string_view> given;
  for (const v1::Record& query : set.queries()) {
    given.insert(query.id());
    if (const auto answers = by_query.find(query.id()); answers != by_query.end()) {
      matched.testbed.queries.push_back(QueryOf(info, query, answers->second));
    }
  }
  Tally queries;
  for (const auto& [id, answers] : by_query) {
    queries.Add(id, given.contains(id));
    std::ranges::sort(answers->relevant, {}, &eval::Answers::Graded::document);
    std::ranges::sort(answers->ideal, std::greater());
  }
  matched.summary.set_unjudged_queries(given.size() - matched.testbed.queries.size());
  matched.summary.set_unknown_queries(queries.unknown());
  matched.summary.set_unknown_ids(documents.unknown());
  if (documents.CountsRowsFromOne(names.size())) {
    return Unmet(
        "the judgements name document ", names.size(), " and not 0, so they seem to count ",
        "from 1, but these records' ids count from 0; load the records with their own ids");
  }
  ABSL_RETURN_IF_ERROR(queries.Check("judged queries", "are not among the query vectors"));
  return documents.Check("judged documents",
                         set.id_field().empty()
                             ? "match no record's id"
                             : absl::StrCat("match no record's ", Quoted(set.id_field())));
}

// `records` are in random order.
absl::Status MatchLabels(const CollectionInfo& info, const v1::EvaluationSet& set,
                         std::span<const RecordView> records, MatchedSet& matched) {
  eval::Testbed& testbed = matched.testbed;
  const eval::Library& library = *testbed.library;
  AnswersByName by_label;
  std::vector<eval::Query> candidates;
  for (const RecordView& record : records) {
    const std::optional<std::string> label = PayloadName(record.payload, set.label_field());
    if (!label || *label == set.no_answer_label()) continue;
    const std::string prefix = PrefixOf(info, record.id);
    auto& answers = by_label[prefix + *label];
    if (answers == nullptr) answers = std::make_shared<eval::Answers>();
    const eval::Row row = library.rows.at(record.id);
    answers->relevant.emplace_back(library.documents[row], 1);
    candidates.push_back({record.id, record.text, library.vectors[row], row, answers, prefix});
  }
  if (by_label.empty()) return Unmet("no record has a payload field ", Quoted(set.label_field()));
  const bool leave_one_out = set.queries().empty();
  for (const auto& [label, answers] : by_label) {
    std::ranges::sort(answers->relevant, {}, &eval::Answers::Graded::document);
    answers->ideal.assign(answers->relevant.size() - (leave_one_out ? 1 : 0), 1);
  }
  if (leave_one_out) {
    std::erase_if(candidates,
                  [](const eval::Query& query) { return query.answers->ideal.empty(); });
    candidates.resize(std::min<size_t>(candidates.size(), set.sample()));
    testbed.queries = std::move(candidates);
    return absl::OkStatus();
  }

  Tally queries;
  for (const v1::Record& query : set.queries()) {
    const std::optional<std::string> label = PayloadName(query.payload(), set.label_field());
    if (!label) return Invalid("query ", Quoted(query.id()), " has no ", Quoted(set.label_field()));
    const auto answers = by_label.find(PrefixOf(info, query) + *label);
    if (*label == set.no_answer_label()) {
      testbed.unanswerable.push_back(QueryOf(info, query));
      continue;
    }
    queries.Add(query.id(), answers != by_label.end());
    if (answers != by_label.end()) testbed.queries.push_back(QueryOf(info, query, answers->second));
  }
  matched.summary.set_unknown_ids(queries.unknown());
  return queries.Check("queries", "have a label that no record has (is it the no-answer label?)");
}

absl::Status MatchPairs(const v1::EvaluationSet& set, MatchedSet& matched) {
  const auto& rows = matched.testbed.library->rows;
  Tally ids;
  for (const v1::ScoredPair& pair : set.pairs()) {
    const auto first = rows.find(pair.first());
    const auto second = rows.find(pair.second());
    ids.Add(pair.first(), first != rows.end());
    ids.Add(pair.second(), second != rows.end());
    if (first != rows.end() && second != rows.end()) {
      matched.testbed.pairs.push_back({first->second, second->second, pair.score()});
    }
  }
  matched.summary.set_unknown_ids(matched.summary.unknown_ids() + ids.unknown());
  return ids.Check("ids in pairs", "match no record's id");
}

}  // namespace

absl::StatusOr<MatchedSet> MatchedSet::Of(const Snapshot& snapshot,
                                          const stored::EvaluationSet& set, Task& task) {
  const v1::EvaluationSet& labels = set.labels();
  const CollectionInfo& info = *snapshot.info;
  ABSL_ASSIGN_OR_RETURN(const auto records, snapshot.Sample(snapshot.count(), /*seed=*/0, task));
  MatchedSet matched{.measure = labels.measure(), .gathered = task.Kept()};
  eval::Testbed& testbed = matched.testbed;
  testbed.library = std::make_shared<eval::Library>(LibraryOf(records, labels.id_field(), info));
  ABSL_RETURN_IF_ERROR(labels.label_field().empty() ? MatchJudgements(info, labels, matched)
                                                    : MatchLabels(info, labels, records, matched));
  ABSL_RETURN_IF_ERROR(MatchPairs(labels, matched));
  for (const v1::Record& query : labels.unanswerable())
    testbed.unanswerable.push_back(QueryOf(info, query));
  const auto answerable = [](const eval::Query& query) { return !query.answers->ideal.empty(); };
  if (std::ranges::none_of(testbed.queries, answerable)) testbed.queries.clear();
  if (testbed.queries.empty() && testbed.pairs.empty()) {
    return Unmet("there is nothing to score: no query has a relevant record besides itself");
  }
  matched.summary.set_name(set.summary().name());
  matched.summary.set_queries(testbed.queries.size());
  matched.summary.set_unanswerable(testbed.unanswerable.size());
  matched.summary.set_pairs(testbed.pairs.size());
  matched.summary.set_max_loss(labels.max_loss());
  *matched.summary.mutable_measure() = matched.Resolve().value_or(labels.measure());
  return matched;
}

absl::StatusOr<v1::Measure> MatchedSet::Resolve(const v1::Measure& asked) const {
  v1::Measure resolved;
  resolved.set_metric(testbed.queries.empty() ? v1::METRIC_SPEARMAN : v1::METRIC_NDCG);
  resolved.set_k(kDefaultK);
  resolved.MergeFrom(measure);
  resolved.MergeFrom(asked);
  if (CountFor(resolved.metric(), testbed) > 0) return resolved;
  return Unmet(testbed.queries.empty() ? "the set has only pairs, so its only metric is spearman"
                                       : "spearman needs a set with scored pairs");
}

absl::StatusOr<eval::Testbed> MatchedSet::FairPart(bool saw_labels, v1::Metric metric) const {
  eval::Testbed part = saw_labels ? testbed.Only(eval::Part::kHeldOut) : testbed;
  if (CountFor(metric, part) > 0) return part;
  return Unmet("the set is too small: none of it is held out from what a version learned on");
}

}  // namespace isotrope
