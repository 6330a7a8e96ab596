#include "lib/api/staging.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "lib/api/checks.h"
#include "lib/base/errors.h"
#include "lib/filter/payload.h"
#include "lib/service/footprint.h"
#include "lib/service/scope.h"

namespace isotrope::api {

absl::StatusOr<std::vector<RecordView>> Staging::Prepare(
    const google::protobuf::RepeatedPtrField<v1::Record>& records) {
  if (!tenant_.empty()) {
    ABSL_RETURN_IF_ERROR(CheckTenant(info_, tenant_));
  }
  std::vector<RecordView> prepared;
  for (const v1::Record& record : records) {
    absl::StatusOr<RecordView> view = CheckRecord(record, info_.dimension);
    if (view.ok()) view = Prepare(*view);
    if (!view.ok())
      return About(view.status(), "record ", prepared.size(), " (id ", Quoted(record.id()), ")");
    prepared.push_back(*view);
  }
  return prepared;
}

absl::StatusOr<RecordView> Staging::Prepare(RecordView record) {
  const std::string& field = info_.tenant_field;
  if (field.empty()) return record;
  std::string tenant(tenant_);
  if (const std::optional<std::string> json = PayloadField(record.payload, field)) {
    if (json->front() != '"' && json->find_first_not_of("-0123456789") != std::string::npos) {
      return Invalid("its tenant must be a string or an integer, got ", Quoted(*json));
    }
    tenant = PayloadName(record.payload, field).value_or("");
    ABSL_RETURN_IF_ERROR(CheckTenant(info_, tenant));
    if (!tenant_.empty() && tenant != tenant_) {
      return Invalid("its payload names tenant ", Quoted(tenant), ", but the request names ",
                     Quoted(tenant_));
    }
  } else if (tenant.empty()) {
    return Invalid("it has no tenant: give the payload a field ", Quoted(field),
                   ", or name one in the request");
  } else {
    record.payload = Keep(PayloadMerged(
        record.payload, absl::StrCat("{", JsonString(field), ":", JsonString(tenant), "}")));
  }
  record.id = Keep(absl::StrCat(tenant + kTenantSeparator, record.id));
  return record;
}

absl::StatusOr<v1::UpsertResponse> StageUpserts(std::span<const RecordView> records,
                                                bool keep_vectors, const Snapshot& snapshot,
                                                Batch& batch, Task& task) {
  const Version& live = snapshot.catalogue->live();
  v1::UpsertResponse counts;
  absl::flat_hash_map<std::string_view, const RecordView*> in_batch(records.size());
  std::vector<std::string_view> ids(records.size());
  std::ranges::transform(records, ids.begin(), &RecordView::id);
  size_t bytes = 0;
  for (const RecordView& record : records) {
    bytes +=
        record.id.size() + record.vector.size_bytes() + record.text.size() + record.payload.size();
  }
  const size_t room =
      footprint::OfWrite(snapshot, ids.size(), bytes) / std::max<size_t>(ids.size(), 1);
  ABSL_ASSIGN_OR_RETURN(const auto stored, snapshot.Find(ids, task, {.room = room}));
  for (size_t i = 0; i < records.size(); ++i) {
    const RecordView& record = records[i];
    if (!live.transform().parameters().normalize) {
      ABSL_RETURN_IF_ERROR(About(live.transform().CheckLength(VectorRef::Of(record.vector)),
                                 "record ", Quoted(record.id), " under the live version"));
    }
    const RecordView* earlier = std::exchange(in_batch[record.id], &record);
    const std::optional<RecordView> old = earlier != nullptr ? *earlier : stored[i];
    const bool same_vector = old && std::ranges::equal(old->vector, record.vector);
    if (!old) {
      counts.set_inserted(counts.inserted() + 1);
    } else if (same_vector && old->text == record.text && old->payload == record.payload) {
      counts.set_unchanged(counts.unchanged() + 1);
      continue;
    } else if (same_vector || !keep_vectors) {
      counts.set_replaced(counts.replaced() + 1);
    } else {
      return absl::AlreadyExistsError(
          absl::StrCat("record ", Quoted(record.id), " already exists with a different vector"));
    }
    batch.records.push_back(record);
  }
  return counts;
}

}  // namespace isotrope::api
