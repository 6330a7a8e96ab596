#include "lib/api/random_pairs.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "lib/api/checks.h"
#include "lib/api/queries.h"
#include "lib/base/errors.h"
#include "lib/filter/payload.h"
#include "lib/service/limits.h"
#include "lib/transform/batches.h"

namespace isotrope::api {
namespace {

constexpr size_t kDefaultSampledRecords = 4096;

// Numbers the values of a payload field from 1. A record without it gets 0.
absl::StatusOr<std::vector<uint32_t>> GroupsBy(const std::string& field,
                                               std::span<const RecordView> records) {
  std::vector<uint32_t> groups;
  if (field.empty()) return groups;
  absl::flat_hash_map<std::string, uint32_t> numbers;
  for (const RecordView& record : records) {
    const std::optional<std::string> value = PayloadField(record.payload, field);
    groups.push_back(value ? numbers.try_emplace(*value, numbers.size() + 1).first->second : 0);
  }
  if (numbers.empty()) return Unmet("no sampled record has a payload field ", Quoted(field));
  return groups;
}

absl::StatusOr<PairDistribution> Draw(const Snapshot& snapshot, const Version& version,
                                      const Baselines& baselines, const Queries& query, size_t size,
                                      const v1::Sampling& sampling, Task& task) {
  ABSL_ASSIGN_OR_RETURN(auto records, snapshot.Sample(size, sampling.seed(), task));
  if (baselines.by_query()) {
    std::erase_if(records, [&](const RecordView& record) { return record.id == query.ids[0]; });
  }
  ABSL_ASSIGN_OR_RETURN(const Matrix rows, MapAll(version.transform(), VectorsOf(records), task));
  if (baselines.by_query()) return PairDistribution::Between(rows, query.mapped.unit, task);
  if (const ReferenceSet* set = baselines.reference_set()) {
    ABSL_ASSIGN_OR_RETURN(const Matrix others,
                          MapAll(version.transform(), VectorsOf(set->vectors), task, Side::kQuery));
    return PairDistribution::Between(rows, others, task);
  }
  ABSL_ASSIGN_OR_RETURN(const auto groups, GroupsBy(sampling.skip_same_field(), records));
  return PairDistribution::Within(rows, groups, task);
}

}  // namespace

absl::StatusOr<RandomPairs> RandomPairs::Measure(const Scope& scope, const Snapshot& measured,
                                                 const PairChoice& choice, Task& task) {
  const v1::Sampling& sampling = choice.sampling;
  const bool has_query = choice.query != nullptr;
  // A query makes only one pair with each record, so it takes as many records as it may.
  size_t size = has_query ? limits::kSampledRecords : kDefaultSampledRecords;
  if (sampling.has_records()) size = sampling.records();
  ABSL_RETURN_IF_ERROR(CheckRange("sampling.records", size, 2, limits::kSampledRecords));

  ABSL_ASSIGN_OR_RETURN(const Version* version, measured.ResolveLoaded(choice.version));
  using Default = Baselines::Default;
  ABSL_ASSIGN_OR_RETURN(const Baselines baselines,
                        Baselines::Choose(measured, *version, choice.baseline,
                                          has_query ? Default::kQuery : Default::kCorpus, task));
  if (baselines.by_query() != has_query) {
    return Invalid(has_query ? "only the query baseline takes a query"
                             : "the query baseline needs a query");
  }
  if (!sampling.skip_same_field().empty() &&
      baselines.choice().kind() != v1::BASELINE_KIND_CORPUS) {
    return Invalid("skip_same_field applies only to the corpus baseline");
  }

  const Snapshot& snapshot = scope.has_condition() ? scope.matching() : baselines.records();
  RandomPairs pairs{.version = version->number(), .candidates = scope.matching().count()};
  Queries query;
  const auto draw = [&] {
    return Draw(snapshot, *version, baselines, query, size, sampling, task);
  };
  if (has_query) {
    ABSL_ASSIGN_OR_RETURN(
        query, Queries::Prepare(scope.owned(), *version, {&choice.query, 1}, choice.encoder, task));
    ABSL_ASSIGN_OR_RETURN(const auto is_measured, measured.Find(query.ids, task));
    ABSL_ASSIGN_OR_RETURN(const auto is_matching, scope.matching().Find(query.ids, task));
    pairs.baseline = baselines.For(query.mapped.unit[0], is_measured.front().has_value());
    pairs.candidates -= is_matching.front() ? 1 : 0;
    ABSL_ASSIGN_OR_RETURN(PairDistribution distribution, draw());
    pairs.distribution = std::make_shared<PairDistribution>(std::move(distribution));
  } else {
    pairs.baseline = baselines.For({}, /*is_a_record=*/false);
    const std::string key =
        absl::StrCat(version->number(), "/", choice.baseline.reference_set(), "/", size, "/",
                     sampling.seed(), "/", sampling.skip_same_field());
    ABSL_ASSIGN_OR_RETURN(pairs.distribution, snapshot.distributions.Get(key, draw));
  }
  pairs.described = baselines.Describe(pairs.baseline);
  pairs.sample.set_pairs(pairs.distribution->pairs());
  pairs.sample.set_exhaustive(size >= snapshot.count());
  pairs.sample.set_mean(pairs.distribution->mean());
  pairs.sample.set_stddev(pairs.distribution->stddev());
  return pairs;
}

}  // namespace isotrope::api
