#include "lib/api/queries.h"

#include "lib/api/checks.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

absl::StatusOr<VectorRef> VectorOf(const v1::Query& query, const Snapshot& snapshot,
                                   std::string_view encoder,
                                   const std::optional<RecordView>& record) {
  if (query.has_vector()) {
    ABSL_RETURN_IF_ERROR(CheckEncoder(*snapshot.info, encoder));
    return CheckVector(query.vector().values(), snapshot.info->dimension);
  }
  if (!query.has_id()) return Invalid("it has neither a vector nor an id");
  ABSL_RETURN_IF_ERROR(CheckId(query.id()));
  if (!record) return NotFound("no record has id ", Quoted(query.id()));
  return VectorRef::Of(record->vector);
}

}  // namespace

absl::StatusOr<Queries> Queries::Prepare(const Snapshot& snapshot, const Version& version,
                                         std::span<const v1::Query* const> queries,
                                         std::string_view encoder, Task& task) {
  ABSL_RETURN_IF_ERROR(CheckRange("the number of queries", queries.size(), 1, limits::kQueries));
  Queries prepared;
  for (const v1::Query* query : queries) prepared.ids.emplace_back(query->id());
  std::vector<std::string_view> named = prepared.ids;
  std::erase(named, "");
  ABSL_ASSIGN_OR_RETURN(const auto records,
                        snapshot.Find(named, task, {.if_lost = IfLost::kDataLoss}));
  auto record = records.begin();
  std::vector<Side> sides;
  for (const v1::Query* query : queries) {
    const absl::StatusOr<VectorRef> vector =
        VectorOf(*query, snapshot, encoder, query->id().empty() ? std::nullopt : *record++);
    if (!vector.ok()) return About(vector.status(), "query ", prepared.size());
    prepared.vectors.push_back(*vector);
    sides.push_back(query->has_id() ? Side::kRecord : Side::kQuery);
  }
  ABSL_ASSIGN_OR_RETURN(prepared.mapped,
                        version.transform().MapQueries(prepared.vectors, task, sides));
  return prepared;
}

absl::StatusOr<std::vector<Baseline>> Queries::Measure(const Baselines& baselines,
                                                       Task& task) const {
  return baselines.ForEach(mapped.unit, [&](size_t q) { return !ids[q].empty(); }, task);
}

}  // namespace isotrope::api
