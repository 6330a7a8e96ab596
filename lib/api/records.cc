#include "lib/api/records.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

constexpr size_t kDefaultPageRecords = 100;
constexpr size_t kPageBytes = 2 << 20;  // With one more record, still under gRPC's default 4 MiB.

// Returns roughly the bytes that it added.
size_t Copy(const RecordView& record, bool with_vector, v1::Record& out) {
  out.set_id(record.id);
  if (with_vector) out.mutable_vector()->Assign(record.vector.begin(), record.vector.end());
  out.set_text(record.text);
  out.set_payload(record.payload);
  return out.ByteSizeLong();
}

absl::Status Stage(const v1::UpsertRequest& request, std::span<const RecordView> records,
                   const Snapshot& snapshot, Batch& batch, v1::UpsertResponse& counts) {
  ABSL_ASSIGN_OR_RETURN(const Version* live, snapshot.catalogue->Resolve(kLiveLabel));
  absl::flat_hash_map<std::string_view, const RecordView*> in_batch(records.size());
  for (const RecordView& record : records) {
    if (!live->transform().parameters().normalize) {
      ABSL_RETURN_IF_ERROR(About(live->transform().CheckLength(VectorRef::Of(record.vector)),
                                 "record ", Quoted(record.id), " under the live version"));
    }
    const RecordView* earlier = std::exchange(in_batch[record.id], &record);
    const std::optional<RecordView> old = earlier != nullptr ? *earlier : snapshot.Find(record.id);
    const bool same_vector = old && std::ranges::equal(old->vector, record.vector);
    if (!old) {
      counts.set_inserted(counts.inserted() + 1);
    } else if (same_vector && old->text == record.text && old->payload == record.payload) {
      counts.set_unchanged(counts.unchanged() + 1);
      continue;
    } else if (same_vector || !request.keep_vectors()) {
      counts.set_replaced(counts.replaced() + 1);
    } else {
      return absl::AlreadyExistsError(
          absl::StrCat("record ", Quoted(record.id), " already exists with a different vector"));
    }
    if (!request.dry_run()) batch.records.push_back(record);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Upsert(Call call, const v1::UpsertRequest& request, v1::UpsertResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_RETURN_IF_ERROR(CheckEncoder(collection->info(), request.encoder()));
  std::vector<RecordView> records;
  for (const v1::Record& record : request.records()) {
    const absl::StatusOr<RecordView> view = CheckRecord(record, collection->info().dimension);
    if (!view.ok()) {
      return About(view.status(), "record ", records.size(), " (id ", Quoted(record.id()), ")");
    }
    records.push_back(*view);
  }
  const auto stage = [&](const Snapshot& snapshot, Batch& batch) {
    return Stage(request, records, snapshot, batch, response);
  };
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr after, collection->Change(stage));
  response.set_revision(after->revision);
  return absl::OkStatus();
}

absl::Status Get(Call call, const v1::GetRequest& request, v1::GetResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  size_t bytes = 0;
  for (const std::string& id : request.ids()) {
    if (const std::optional<RecordView> record = snapshot->Find(id)) {
      bytes += Copy(*record, request.with_vector(), *response.add_records());
    } else {
      response.add_missing_ids(id);
    }
    if (bytes > limits::kReplyBytes) return Exhausted("a reply's bytes", limits::kReplyBytes);
  }
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

absl::Status Delete(Call call, const v1::DeleteRequest& request, v1::DeleteResponse& response) {
  for (int i = 0; i < request.ids_size(); ++i) {
    ABSL_RETURN_IF_ERROR(About(CheckId(request.ids(i)), "record ", i));
  }
  return Write(call, request, response, [&](const Snapshot& snapshot, Batch& batch) {
    absl::flat_hash_set<std::string_view> seen;
    for (const std::string& id : request.ids()) {
      if (snapshot.Find(id) && seen.insert(id).second) batch.records.push_back({.id = id});
    }
    response.set_deleted(batch.records.size());
    return absl::OkStatus();
  });
}

absl::Status Count(Call call, const v1::CountRequest& request, v1::CountResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  response.set_count(snapshot->count());
  response.set_revision(snapshot->revision);
  return absl::OkStatus();
}

absl::Status Scroll(Call call, const v1::ScrollRequest& request, v1::ScrollResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  size_t room = request.limit() == 0 ? kDefaultPageRecords : request.limit();
  size_t bytes = 0;
  const auto add = [&](const RecordView& record, Revision) {
    if (room-- == 0 || bytes >= kPageBytes) {
      response.set_next_after_id(response.records().rbegin()->id());
      return false;
    }
    bytes += Copy(record, request.with_vector(), *response.add_records());
    return true;
  };
  return call.engine.store().Scan(snapshot->info->id, request.after_id(), add);
}

}  // namespace isotrope::api
