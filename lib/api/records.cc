// The calls that read records. Those that write them are in writes.cc.
#include "lib/api/records.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "lib/api/access.h"
#include "lib/api/content.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"
#include "lib/service/scope.h"

namespace isotrope::api {
namespace {

constexpr size_t kDefaultPageRecords = 100;
constexpr size_t kPageBytes = 2 << 20;  // With one more record, still under gRPC's default 4 MiB.
// Reading a record from the store takes about as long as comparing this many ids in memory.
constexpr size_t kIdsPerStoredRecord = 100;

using PageFiller = absl::FunctionRef<bool(const RecordView&)>;

// The store keeps ids in order, and the snapshot says which of them are wanted.
absl::Status WalkInOrder(Call call, const Snapshot& records, std::string_view after_id,
                         size_t count, PageFiller add) {
  const std::string prefix = records.StoredId("");
  const size_t step = std::clamp<size_t>(count, 64, 1024);
  for (std::string after(after_id);;) {
    std::vector<std::string> ids;
    const auto visit = [&](const RecordView& stored, Revision) {
      if (!stored.id.starts_with(prefix)) return false;
      ids.emplace_back(stored.id.substr(prefix.size()));
      return ids.size() < step;
    };
    ABSL_RETURN_IF_ERROR(call.engine.store().Scan(records.info->id, prefix + after, visit));
    ABSL_ASSIGN_OR_RETURN(
        const auto found,
        records.Find(std::vector<std::string_view>(ids.begin(), ids.end()), call.task));
    for (const std::optional<RecordView>& record : found) {
      if (record && !add(*record)) return absl::OkStatus();
    }
    if (ids.size() < step || !call.task.Check().ok()) return call.task.Check();
    after = ids.back();
  }
}

}  // namespace

absl::Status Get(Call call, const v1::GetRequest& request, v1::GetResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_RETURN_IF_ERROR(RequireTenant(*snapshot->info, request.tenant()));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, Scope::Of(*snapshot, request.tenant(), {}, call.task));
  ABSL_ASSIGN_OR_RETURN(const Content content,
                        Content::Of(request, !request.without_text(), !request.without_payload()));
  size_t bytes = 0;
  ABSL_ASSIGN_OR_RETURN(const auto found, scope.owned().Find(IdsOf(request), call.task));
  for (size_t i = 0; const std::string& id : request.ids()) {
    if (const std::optional<RecordView>& record = found[i++]) {
      bytes += content.Copy(*record, *response.add_records());
    } else {
      response.add_missing_ids(id);
    }
    if (bytes > limits::kReplyBytes) return Exhausted("a reply's bytes", limits::kReplyBytes);
  }
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

absl::Status Count(Call call, const v1::CountRequest& request, v1::CountResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *snapshot, request));
  response.set_count(scope.matching().count());
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

absl::Status Scroll(Call call, const v1::ScrollRequest& request, v1::ScrollResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *snapshot, request));
  ABSL_ASSIGN_OR_RETURN(const Content content,
                        Content::Of(request, !request.without_text(), !request.without_payload()));
  const size_t limit = request.limit() == 0 ? kDefaultPageRecords : request.limit();
  const bool across_tenants = !snapshot->info->tenant_field.empty() && request.tenant().empty();
  size_t bytes = 0;
  std::string_view last_id;
  const auto add = [&](RecordView record) {
    if (std::cmp_equal(response.records_size(), limit) || bytes >= kPageBytes) {
      response.set_next_after_id(last_id);
      return false;
    }
    last_id = record.id;
    if (across_tenants) record.id.remove_prefix(record.id.find(kTenantSeparator) + 1);
    bytes += content.Copy(record, *response.add_records());
    return true;
  };

  const size_t matches = scope.matching().count();
  const size_t passed_over =
      (scope.owned().count() - matches) / std::max<size_t>(matches / limit, 1);
  if (passed_over * kIdsPerStoredRecord <= matches) {
    return WalkInOrder(call, scope.matching(), request.after_id(), limit + 1, add);
  }
  ABSL_ASSIGN_OR_RETURN(const auto first,
                        scope.matching().PageAfter(request.after_id(), limit + 1, call.task));
  std::ignore = std::ranges::all_of(first, add);
  return absl::OkStatus();
}

}  // namespace isotrope::api
