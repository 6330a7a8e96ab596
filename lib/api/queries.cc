#include "lib/api/queries.h"

#include "lib/api/checks.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

absl::StatusOr<VectorRef> VectorOf(const v1::Query& query, const Snapshot& snapshot,
                                   std::string_view encoder) {
  if (query.has_vector()) {
    ABSL_RETURN_IF_ERROR(CheckEncoder(*snapshot.info, encoder));
    return CheckVector(query.vector().values(), snapshot.info->dimension);
  }
  if (!query.has_id()) return Invalid("it has neither a vector nor an id");
  ABSL_RETURN_IF_ERROR(CheckId(query.id()));
  const std::optional<RecordView> record = snapshot.Find(query.id());
  if (!record) return NotFound("no record has id ", Quoted(query.id()));
  return VectorRef::Of(record->vector);
}

}  // namespace

absl::StatusOr<Queries> Queries::Prepare(const Snapshot& snapshot, const Version& version,
                                         std::span<const v1::Query* const> queries,
                                         std::string_view encoder, Task& task) {
  ABSL_RETURN_IF_ERROR(CheckRange("the number of queries", queries.size(), 1, limits::kQueries));
  Queries prepared;
  for (const v1::Query* query : queries) {
    const absl::StatusOr<VectorRef> vector = VectorOf(*query, snapshot, encoder);
    if (!vector.ok()) return About(vector.status(), "query ", prepared.size());
    prepared.vectors.push_back(*vector);
    prepared.ids.emplace_back(query->id());
  }
  ABSL_ASSIGN_OR_RETURN(prepared.mapped, version.transform().MapQueries(prepared.vectors, task));
  return prepared;
}

absl::StatusOr<std::vector<Baseline>> Queries::Measure(const Baselines& baselines,
                                                       Task& task) const {
  const size_t cost = baselines.by_query() ? 8 * mapped.unit.cols() * mapped.unit.cols() : 1;
  std::vector<Baseline> each(size());
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(size(), SliceFor(cost), [&](size_t begin, size_t end) {
    for (size_t q = begin; q < end; ++q) each[q] = baselines.For(mapped.unit[q], !ids[q].empty());
  }));
  return each;
}

}  // namespace isotrope::api
