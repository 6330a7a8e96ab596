#include "lib/service/drift.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/filter/field_hashes.h"
#include "lib/service/drift_shift.h"
#include "lib/service/origin.h"
#include "lib/service/timestamps.h"
#include "lib/text/excerpt.h"

namespace isotrope {
namespace {

constexpr size_t kRowsForWidth = 128;  // From each side, as is the next.
constexpr size_t kRowsForShift = 2048;

// One side of a comparison, in an order that does not depend on how its records were written.
struct DriftSide {
  // A row without the group field is a group by itself.
  void Add(std::span<const float> vector, std::optional<uint64_t> group, uint64_t own_hash) {
    vectors.push_back(VectorRef::Of(vector));
    groups.push_back(group.value_or(own_hash));
    has_field |= group.has_value();
  }

  // A random sample.
  std::span<const VectorRef> First(size_t count) const {
    return std::span(vectors).first(std::min(count, vectors.size()));
  }

  size_t CountGroups() const {
    absl::flat_hash_set<uint64_t> distinct;
    for (size_t i = 0; i < groups.size() && distinct.size() < kernel::kMostBlocks; ++i) {
      distinct.insert(groups[i]);
    }
    return distinct.size();
  }

  std::vector<VectorRef> vectors;
  std::vector<uint64_t> groups;
  std::vector<RecordView> records;  // Empty for an origin's sample.
  bool has_field = false;
};

DriftSide SideOf(std::span<const RecordView> records, std::string_view field) {
  std::vector<std::pair<uint64_t, size_t>> shuffled;
  for (size_t i = 0; i < records.size(); ++i) shuffled.emplace_back(HashId(records[i].id), i);
  std::ranges::sort(shuffled);
  DriftSide side;
  for (const auto& [hash, i] : shuffled) {
    const RecordView& record = side.records.emplace_back(records[i]);
    side.Add(record.vector,
             field.empty() ? std::nullopt : FindField(FieldHashes(record.payload), field), hash);
  }
  return side;
}

DriftSide SideOf(const stored::Origin& origin, const Matrix& vectors, std::string_view field) {
  DriftSide side;
  for (size_t i = 0; const stored::OriginRow& row : origin.sample()) {
    side.Add(vectors[i], field.empty() ? std::nullopt : FindField(row.fields(), field), i);
    ++i;
  }
  return side;
}

absl::Status CheckEnough(const DriftSide& side, std::string_view which, std::string_view field) {
  if (side.vectors.size() < kFewestRowsForDrift) {
    return Unmet("too few ", which, " records to judge drift: there are ", side.vectors.size(),
                 ", and it takes ", kFewestRowsForDrift);
  }
  if (side.CountGroups() >= kernel::kFewestBlocks) return absl::OkStatus();
  return Unmet("too few groups to judge drift: the ", which, " records have ", side.CountGroups(),
               " values of ", Quoted(field), ", and it takes ", kernel::kFewestBlocks);
}

void AddExamples(std::span<const RecordView> records, std::span<const float> scores, size_t count,
                 v1::Drift& drift) {
  std::vector<size_t> best(std::min(count, records.size()));
  std::ranges::partial_sort_copy(std::views::iota(size_t{0}, records.size()), best,
                                 [&](size_t a, size_t b) { return scores[a] > scores[b]; });
  for (const size_t i : best) {
    v1::DriftExample& example = *drift.add_examples();
    example.set_id(records[i].id);
    example.set_score(scores[i]);
    example.set_text(Excerpt(records[i].text, kExampleBytes));
  }
}

absl::StatusOr<v1::Drift> CompareSides(const Snapshot& snapshot, const Version& version,
                                       const DriftSide& reference, const DriftSide& changed,
                                       const DriftOptions& options, Task& task) {
  v1::DriftTest test = options.test;
  ABSL_RETURN_IF_ERROR(CheckEnough(changed, "new", test.group_field()));
  ABSL_RETURN_IF_ERROR(CheckEnough(reference, "reference", test.group_field()));
  if (!test.group_field().empty() && !changed.has_field) {
    return Invalid("no new record has the group field ", Quoted(test.group_field()));
  }
  const size_t dimension = snapshot.info->dimension;
  if (!test.has_width()) {
    std::vector<VectorRef> both;
    for (const DriftSide* side : {&reference, &changed}) {
      std::ranges::copy(side->First(kRowsForWidth), std::back_inserter(both));
    }
    test.set_width(kernel::MedianWidth(both, dimension));
  }

  const kernel::FourierFeatures features(dimension, test.width(), kDriftFeatures, /*seed=*/0);
  const size_t blocks = std::min(reference.CountGroups(), changed.CountGroups());
  ABSL_ASSIGN_OR_RETURN(auto before, kernel::SumInBlocks(features, reference.vectors,
                                                         reference.groups, blocks, task));
  ABSL_ASSIGN_OR_RETURN(
      auto after, kernel::SumInBlocks(features, changed.vectors, changed.groups, blocks, task));
  const auto found = kernel::Discrepancy::Between(std::move(before), std::move(after));

  v1::Drift drift = JudgeDrift(found, test);
  drift.set_reference_count(reference.vectors.size());
  drift.set_new_count(changed.vectors.size());
  drift.set_version(version.number());
  drift.set_revision(snapshot.revision);
  ABSL_ASSIGN_OR_RETURN(*drift.mutable_shift(),
                        ShiftUnder(version.transform(), reference.First(kRowsForShift),
                                   changed.First(kRowsForShift), task));
  if (options.examples == 0) return drift;
  ABSL_ASSIGN_OR_RETURN(const auto scores, found.Witness(features, changed.vectors, task));
  AddExamples(changed.records, scores, options.examples, drift);
  return drift;
}

// The last revision before the writes that hold the latest quarter of the records, or before as
// many of those writes as leave an earlier side.
absl::StatusOr<Revision> BeforeLatestQuarter(const Snapshot& snapshot, Task& task) {
  absl::Status status;
  const auto written_after = [&](Revision revision) {
    const absl::StatusOr<Census> census = snapshot.TakeCensus(revision, task);
    status.Update(census.status());
    return census.ok() ? census->written_after : 0;
  };
  const size_t count = snapshot.count();
  const Revision within = *std::ranges::partition_point(
      std::views::iota(Revision{1}, snapshot.revision + 1),
      [&](Revision revision) { return 4 * written_after(revision) > count; });
  const bool short_of_it = 4 * written_after(within) < count;
  const bool leaves_enough = written_after(within - 1) + kFewestRowsForDrift <= count;
  ABSL_RETURN_IF_ERROR(status);
  return short_of_it && leaves_enough ? within - 1 : within;
}

absl::StatusOr<v1::Drift> DriftOfLatest(const Snapshot& snapshot, const Version& version,
                                        const DriftOptions& options, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const Revision split, BeforeLatestQuarter(snapshot, task));
  ABSL_ASSIGN_OR_RETURN(const auto later, snapshot.WrittenBetween(split, snapshot.revision, task));
  ABSL_ASSIGN_OR_RETURN(const auto earlier, snapshot.WrittenBetween(0, split, task));
  const std::string& field = options.test.group_field();
  absl::StatusOr<v1::Drift> drift =
      CompareSides(snapshot, version, SideOf(earlier, field), SideOf(later, field), options, task);
  ABSL_RETURN_IF_ERROR(About(drift.status(), "with no fit, later writes are set against earlier"));
  drift->set_comparison(v1::DRIFT_COMPARISON_LATEST_RECORDS);
  return drift;
}

}  // namespace

v1::DriftTest WithDefaults(const Catalogue& catalogue, const v1::DriftTest& asked) {
  v1::DriftTest test;
  test.set_significance(0.01);
  test.set_min_effect(0.03);
  if (catalogue.policy) test.MergeFrom(catalogue.policy->test());
  test.MergeFrom(asked);
  return test;
}

absl::StatusOr<v1::Drift> DriftSinceFit(const Snapshot& snapshot, const Version& version,
                                        const DriftOptions& options, Task& task) {
  const auto [owner, origin] = snapshot.catalogue->OriginFor(version.number());
  if (origin == nullptr) return DriftOfLatest(snapshot, version, options, task);
  const std::string& field = options.test.group_field();
  const Matrix sample = SampledVectors(*origin, snapshot.info->dimension);
  ABSL_ASSIGN_OR_RETURN(const auto records, RecordsSince(snapshot, *origin, task));
  ABSL_ASSIGN_OR_RETURN(v1::Drift drift,
                        CompareSides(snapshot, version, SideOf(*origin, sample, field),
                                     SideOf(records, field), options, task));
  drift.set_comparison(v1::DRIFT_COMPARISON_SINCE_FIT);
  drift.set_reference_count(origin->rows());
  drift.set_reference_version(owner);
  return drift;
}

absl::StatusOr<v1::Drift> DriftBetween(const Snapshot& snapshot, const Version& version,
                                       const Snapshot& other, const DriftOptions& options,
                                       Task& task) {
  const std::string& field = options.test.group_field();
  ABSL_ASSIGN_OR_RETURN(const auto ours, snapshot.AllRecords(task));
  ABSL_ASSIGN_OR_RETURN(const auto theirs, other.AllRecords(task));
  ABSL_ASSIGN_OR_RETURN(v1::Drift drift, CompareSides(snapshot, version, SideOf(ours, field),
                                                      SideOf(theirs, field), options, task));
  drift.set_comparison(v1::DRIFT_COMPARISON_OTHER_COLLECTION);
  return drift;
}

v1::Drift JudgeDrift(const kernel::Discrepancy& found, const v1::DriftTest& test) {
  v1::Drift drift;
  drift.set_drifted(found.p_value <= test.significance() && found.effect >= test.min_effect());
  drift.set_p_value(found.p_value);
  drift.set_effect(found.effect);
  drift.set_squared_mmd(found.squared);
  *drift.mutable_test() = test;
  *drift.mutable_time() = ToTimestamp();
  return drift;
}

}  // namespace isotrope
