// The calls that change records. Each decides against one snapshot, and commits one batch.
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/records.h"
#include "lib/api/staging.h"
#include "lib/base/errors.h"
#include "lib/filter/payload.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

constexpr size_t kMostUpdatedBytes = size_t{1} << 30;

// Nobody knows whether a damaged record matches a filter, and a replica may yet bring it back.
absl::Status CheckNoneIsLost(const Scope& scope, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const auto lost, scope.owned().AllLost(task));
  return lost.empty() ? absl::OkStatus() : DamagedRecord(lost.front().id);
}

absl::StatusOr<std::vector<RecordView>> EveryId(const Snapshot& records, Task& task) {
  ABSL_ASSIGN_OR_RETURN(auto all, records.AllIds(task));
  ABSL_ASSIGN_OR_RETURN(const auto lost, records.AllLost(task));
  all.insert(all.end(), lost.begin(), lost.end());
  return all;
}

// The records that a request's ids and filter choose. An empty filter is more often a slip than a
// wish to change everything, so by itself it is refused.
absl::StatusOr<std::vector<RecordView>> ChosenBy(const auto& request, const Scope& scope,
                                                 bool ids_only, Task& task) {
  if (request.ids().empty() && request.has_filter()) {
    if (!scope.has_condition()) {
      return Invalid("the filter has no condition, so it would choose every record");
    }
    ABSL_RETURN_IF_ERROR(CheckNoneIsLost(scope, task));
    return ids_only ? scope.matching().AllIds(task) : scope.matching().AllRecords(task);
  }
  for (int i = 0; i < request.ids_size(); ++i) {
    ABSL_RETURN_IF_ERROR(About(CheckId(request.ids(i)), "record ", i));
  }
  // A damaged record can still be deleted by its id.
  const IfLost if_lost = ids_only && !scope.has_condition() ? IfLost::kIdAlone : IfLost::kDataLoss;
  ABSL_ASSIGN_OR_RETURN(const auto found,
                        scope.matching().Find(IdsOf(request), task, {.if_lost = if_lost}));
  std::vector<RecordView> chosen;
  absl::flat_hash_set<std::string_view> seen;
  for (const std::optional<RecordView>& record : found) {
    if (record && seen.insert(record->id).second) chosen.push_back(*record);
  }
  return chosen;
}

}  // namespace

absl::Status Upsert(Call call, const v1::UpsertRequest& request, v1::UpsertResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_RETURN_IF_ERROR(CheckEncoder(collection->info(), request.encoder()));
  Staging staging(collection->info(), request.tenant());
  ABSL_ASSIGN_OR_RETURN(const auto records, staging.Prepare(request.records()));
  return Write(*collection, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(
        response, StageUpserts(records, request.keep_vectors(), snapshot, batch, call.task));
    if (request.dry_run()) batch.records.clear();
    return absl::OkStatus();
  });
}

absl::Status Replace(Call call, const v1::ReplaceRequest& request, v1::ReplaceResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_RETURN_IF_ERROR(RequireTenant(collection->info(), request.tenant()));
  if (!request.records().empty()) {
    ABSL_RETURN_IF_ERROR(CheckEncoder(collection->info(), request.encoder()));
  }
  ABSL_ASSIGN_OR_RETURN(const Predicate predicate, Predicate::Of(request.filter()));
  if (!predicate.has_condition())
    return Invalid("the filter has no condition, so it would replace every record");
  Staging staging(collection->info(), request.tenant());
  ABSL_ASSIGN_OR_RETURN(const auto records, staging.Prepare(request.records()));
  absl::flat_hash_set<std::string_view> coming;
  for (int i = 0; i < request.records_size(); ++i) {
    if (!predicate.Matches(records[i].payload)) {
      return Invalid("record ", i, " (id ", Quoted(request.records(i).id()),
                     ") does not match the filter, so the next replace would miss it");
    }
    coming.insert(request.records(i).id());
  }

  return Write(*collection, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, snapshot, request));
    ABSL_RETURN_IF_ERROR(CheckNoneIsLost(scope, call.task));
    ABSL_ASSIGN_OR_RETURN(const auto going, scope.matching().AllIds(call.task));
    for (const RecordView& old : going) {
      if (!coming.contains(old.id))
        batch.records.push_back({.id = staging.Keep(scope.owned().StoredId(old.id))});
    }
    response.set_deleted(batch.records.size());
    ABSL_ASSIGN_OR_RETURN(const auto counts, StageUpserts(records, /*keep_vectors=*/false, snapshot,
                                                          batch, call.task));
    response.set_inserted(counts.inserted());
    response.set_replaced(counts.replaced());
    response.set_unchanged(counts.unchanged());
    return absl::OkStatus();
  });
}

absl::Status UpdatePayload(Call call, const v1::UpdatePayloadRequest& request,
                           v1::UpdatePayloadResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_RETURN_IF_ERROR(RequireTenant(collection->info(), request.tenant()));
  ABSL_RETURN_IF_ERROR(About(CheckPayload(request.payload()), "the request"));
  Staging staging(collection->info(), request.tenant());

  return Write(*collection, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, snapshot, request));
    ABSL_ASSIGN_OR_RETURN(const auto chosen,
                          ChosenBy(request, scope, /*ids_only=*/false, call.task));
    ABSL_ASSIGN_OR_RETURN(const auto named, scope.owned().Find(IdsOf(request), call.task));
    for (size_t i = 0; const std::string& id : request.ids()) {
      if (!named[i++]) return NotFound("no record has id ", Quoted(id));
    }
    size_t bytes = 0;
    for (const RecordView& old : chosen) {
      RecordView record = old;
      record.payload = request.overwrite()
                           ? request.payload()
                           : staging.Keep(PayloadMerged(old.payload, request.payload()));
      const absl::StatusOr<RecordView> stored = staging.Prepare(record);
      ABSL_RETURN_IF_ERROR(About(stored.status(), "record ", Quoted(old.id)));
      ABSL_RETURN_IF_ERROR(
          About(CheckRange("its payload's bytes", record.payload.size(), 0, limits::kPayloadBytes),
                "record ", Quoted(old.id)));
      bytes += stored->payload.size();
      if (bytes > kMostUpdatedBytes)
        return Exhausted("the bytes of payloads in one update", kMostUpdatedBytes);
      // A merge drops the spaces that the payload came with, which is no change.
      if (stored->payload == old.payload || stored->payload == PayloadMerged(old.payload, "{}"))
        continue;
      batch.records.push_back(*stored);
    }
    response.set_updated(batch.records.size());
    response.set_unchanged(chosen.size() - batch.records.size());
    return absl::OkStatus();
  });
}

absl::Status Delete(Call call, const v1::DeleteRequest& request, v1::DeleteResponse& response) {
  if (request.all() && (request.has_filter() || !request.ids().empty())) {
    return Invalid("`all` goes with neither ids nor a filter");
  }
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_RETURN_IF_ERROR(RequireTenant(collection->info(), request.tenant()));
  Staging staging(collection->info(), request.tenant());

  return Write(*collection, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, snapshot, request));
    ABSL_ASSIGN_OR_RETURN(const auto chosen,
                          request.all() ? EveryId(scope.owned(), call.task)
                                        : ChosenBy(request, scope, /*ids_only=*/true, call.task));
    for (const RecordView& record : chosen)
      batch.records.push_back({.id = staging.Keep(scope.owned().StoredId(record.id))});
    response.set_deleted(chosen.size());
    return absl::OkStatus();
  });
}

}  // namespace isotrope::api
