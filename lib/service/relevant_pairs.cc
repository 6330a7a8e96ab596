#include "lib/service/relevant_pairs.h"

#include <algorithm>
#include <memory>
#include <random>

#include "absl/container/flat_hash_map.h"
#include "lib/base/errors.h"
#include "lib/eval/testbed.h"
#include "lib/filter/payload.h"
#include "lib/service/library.h"
#include "lib/service/limits.h"
#include "lib/simd/vector.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

constexpr size_t kMostRelevantPairs = 4096;

// Records that may be right answers. Those that share a label count as one document.
absl::StatusOr<eval::Library> CandidateAnswers(const Snapshot& snapshot,
                                               const v1::EvaluationSet& set, Task& task) {
  const std::string& field = set.label_field().empty() ? set.id_field() : set.label_field();
  std::vector<RecordView> records;
  if (field.empty()) {
    absl::flat_hash_map<std::string_view, std::string> prefixes;
    for (const v1::Record& query : set.queries())
      prefixes[query.id()] = PrefixOf(*snapshot.info, query);
    std::vector<std::string> ids;
    for (const v1::Judgement& judgement : set.judgements()) {
      ids.push_back(prefixes[judgement.query()] + judgement.document());
    }
    ABSL_ASSIGN_OR_RETURN(
        const auto found,
        snapshot.Find(std::vector<std::string_view>(ids.begin(), ids.end()), task));
    for (const auto& record : found) {
      if (record) records.push_back(*record);
    }
  } else {
    ABSL_ASSIGN_OR_RETURN(records, snapshot.Sample(limits::kSampledRecords, /*seed=*/0, task));
  }
  return LibraryOf(records, field, *snapshot.info);
}

// Each query once for each document of the library that answers it.
std::vector<eval::Query> WithOneAnswerEach(const CollectionInfo& info, const v1::EvaluationSet& set,
                                           const eval::Library& library) {
  std::vector<eval::Query> queries;
  const auto add = [&](eval::Query query, std::string_view answer) {
    const std::string wanted = absl::StrCat(query.prefix, answer);
    const auto name = std::ranges::lower_bound(library.names, wanted);
    if (name == library.names.end() || *name != wanted || answer == set.no_answer_label()) return;
    const auto document = static_cast<eval::Document>(name - library.names.begin());
    if (query.row != eval::kNoRow && library.RowsOf(document).size() == 1) return;
    query.answers = std::make_shared<eval::Answers>(eval::Answers{.relevant = {{document, 1}}});
    queries.push_back(std::move(query));
  };
  absl::flat_hash_map<std::string_view, eval::Query> given;
  for (const v1::Record& record : set.queries()) {
    const eval::Query query{.id = record.id(),
                            .vector = VectorRef::Of(record.vector()),
                            .prefix = PrefixOf(info, record)};
    if (set.label_field().empty()) {
      given[query.id] = query;
    } else if (const auto label = PayloadName(record.payload(), set.label_field())) {
      add(query, *label);
    }
  }
  for (const v1::Judgement& judgement : set.judgements()) {
    const auto query = given.find(judgement.query());
    if (judgement.grade() > 0 && query != given.end()) add(query->second, judgement.document());
  }
  if (!set.queries().empty() || set.label_field().empty()) return queries;
  for (eval::Row row = 0; row < library.ids.size(); ++row) {
    add({.id = library.ids[row], .vector = library.vectors[row], .row = row},
        library.names[library.documents[row]]);
  }
  return queries;
}

}  // namespace

absl::StatusOr<std::vector<float>> RelevantCosines(const Snapshot& snapshot, const Version& version,
                                                   const v1::EvaluationSet& set, Task& task) {
  ABSL_ASSIGN_OR_RETURN(eval::Library candidates, CandidateAnswers(snapshot, set, task));
  const auto library = std::make_shared<eval::Library>(std::move(candidates));
  eval::Testbed testbed{.library = library,
                        .queries = WithOneAnswerEach(*snapshot.info, set, *library)};
  if (version.about.report().saw_labels()) testbed = testbed.Only(eval::Part::kHeldOut);
  std::vector<eval::Query>& queries = testbed.queries;
  if (queries.empty()) return Unmet("no query of the set has a right answer among those sampled");
  std::mt19937 random;
  std::ranges::shuffle(queries, random);
  queries.resize(std::min(queries.size(), kMostRelevantPairs));

  std::vector<VectorRef> answers;
  for (const eval::Query& query : queries) {
    const auto rows = library->RowsOf(query.answers->relevant.front().document);
    eval::Row row = query.row;
    while (row == query.row) row = rows.front() + random() % rows.size();
    answers.push_back(library->vectors[row]);
  }
  ABSL_ASSIGN_OR_RETURN(const MappedQueries asked,
                        eval::MapQueries(version.transform(), queries, task));
  ABSL_ASSIGN_OR_RETURN(const Matrix answered, MapAll(version.transform(), answers, task));
  std::vector<float> cosines;
  for (size_t i = 0; i < queries.size(); ++i) {
    cosines.push_back(simd::Dot(asked.unit[i], answered[i]));
  }
  return cosines;
}

}  // namespace isotrope
