#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/statistics.h"
#include "lib/service/limits.h"
#include "lib/transform/batches.h"

namespace isotrope::api {

absl::Status PutReferenceSet(Call call, const v1::PutReferenceSetRequest& request,
                             v1::PutReferenceSetResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckName("reference set", request.name()));
  ABSL_RETURN_IF_ERROR(
      CheckRange("the number of vectors", request.vectors_size(), 1, limits::kQueries));
  response.mutable_reference_set()->set_name(request.name());
  response.mutable_reference_set()->set_count(request.vectors_size());
  return Write(call, request, response,
               [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
                 ABSL_RETURN_IF_ERROR(CheckRoom(snapshot.catalogue->reference_sets, request.name(),
                                                limits::kReferenceSets, "reference sets"));
                 ABSL_RETURN_IF_ERROR(CheckEncoder(*snapshot.info, request.encoder()));
                 ABSL_ASSIGN_OR_RETURN(const auto vectors,
                                       CheckVectors(request.vectors(), snapshot.info->dimension));
                 CatalogueWriter(batch).PutReferenceSet(
                     request.name(), CopyRows(vectors, snapshot.info->dimension));
                 return absl::OkStatus();
               });
}

absl::Status ListReferenceSets(Call call, const v1::ListReferenceSetsRequest& request,
                               v1::ListReferenceSetsResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  for (const auto& [name, set] : snapshot->catalogue->reference_sets) {
    v1::ReferenceSet& out = *response.add_reference_sets();
    out.set_name(name);
    out.set_count(set->vectors.rows());
  }
  return absl::OkStatus();
}

absl::Status DeleteReferenceSet(Call call, const v1::DeleteReferenceSetRequest& request,
                                v1::DeleteReferenceSetResponse& response) {
  return Write(call, request, response, [&](const Snapshot& snapshot, Batch& batch) {
    if (!snapshot.catalogue->reference_sets.contains(request.name())) {
      return NotFound("no reference set ", Quoted(request.name()));
    }
    if (snapshot.catalogue->threshold.goal().baseline().reference_set() == request.name()) {
      return Unmet("the default threshold is measured against ", Quoted(request.name()));
    }
    CatalogueWriter(batch).RemoveReferenceSet(request.name());
    return absl::OkStatus();
  });
}

}  // namespace isotrope::api
