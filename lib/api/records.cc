// The calls that read records. Those that write them are in writes.cc.
#include "lib/api/records.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "lib/api/access.h"
#include "lib/api/content.h"
#include "lib/base/errors.h"
#include "lib/service/footprint.h"
#include "lib/service/limits.h"
#include "lib/service/scope.h"

namespace isotrope::api {
namespace {

constexpr size_t kDefaultPageRecords = 100;
constexpr size_t kPageBytes = 2 << 20;  // With one more record, still under gRPC's default 4 MiB.

}  // namespace

absl::Status Get(Call call, const v1::GetRequest& request, v1::GetResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_RETURN_IF_ERROR(RequireTenant(*snapshot->info, request.tenant()));
  ABSL_ASSIGN_OR_RETURN(const Scope scope, Scope::Of(*snapshot, request.tenant(), {}, call.task));
  ABSL_ASSIGN_OR_RETURN(const Content content,
                        Content::Of(request, !request.without_text(), !request.without_payload()));
  size_t bytes = 0;
  ABSL_ASSIGN_OR_RETURN(const auto found, scope.owned().Find(IdsOf(request), call.task,
                                                             {.if_lost = IfLost::kDataLoss}));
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
  // So that other nodes send little that the page has no room for.
  const size_t most_at_once = kPageBytes / std::max<size_t>(footprint::OfRecord(*snapshot), 2048);
  for (std::string_view last_id = request.after_id();;) {
    const size_t step = std::min(limit - response.records_size(), most_at_once) + 1;
    ABSL_ASSIGN_OR_RETURN(const auto next, scope.matching().PageAfter(last_id, step, call.task));
    for (RecordView record : next) {
      if (std::cmp_equal(response.records_size(), limit) || bytes >= kPageBytes) {
        response.set_next_after_id(last_id);
        return absl::OkStatus();
      }
      last_id = record.id;
      if (across_tenants) record.id.remove_prefix(record.id.find(kTenantSeparator) + 1);
      bytes += content.Copy(record, *response.add_records());
    }
    if (next.size() < step) return absl::OkStatus();
  }
}

}  // namespace isotrope::api
