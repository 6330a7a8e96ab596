#include "lib/api/collections.h"

#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"
#include "lib/service/timestamps.h"

namespace isotrope::api {
namespace {

v1::Collection Describe(const Snapshot& snapshot) {
  v1::Collection out;
  const Version& live = snapshot.catalogue->live();
  out.set_name(snapshot.info->name);
  out.set_dimension(snapshot.info->dimension);
  out.set_encoder(snapshot.info->encoder);
  out.set_tenant_field(snapshot.info->tenant_field);
  out.set_count(snapshot.count());
  out.set_revision(snapshot.revision);
  out.set_live_version(live.number());
  out.set_live_spec(live.about.spec());
  *out.mutable_create_time() = ToTimestamp(snapshot.info->create_time);
  return out;
}

}  // namespace

absl::Status CreateCollection(Call call, const v1::CreateCollectionRequest& request,
                              v1::CreateCollectionResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckName("collection", request.collection()));
  ABSL_RETURN_IF_ERROR(CheckRange("dimension", request.dimension(), 1, limits::kDimension));
  ABSL_RETURN_IF_ERROR(
      CheckRange("the encoder's length", request.encoder().size(), 0, limits::kEncoderBytes));
  if (request.tenant_field().size() > limits::kNameBytes ||
      request.tenant_field().find('.') != std::string::npos) {
    return Invalid("tenant_field must be a top-level field of up to ", limits::kNameBytes,
                   " bytes, without '.'");
  }
  ABSL_ASSIGN_OR_RETURN(const auto collection,
                        call.engine.Create({.name = request.collection(),
                                            .dimension = request.dimension(),
                                            .encoder = request.encoder(),
                                            .tenant_field = request.tenant_field()}));
  *response.mutable_collection() = Describe(*collection->Current());
  return absl::OkStatus();
}

absl::Status ListCollections(Call call, const v1::ListCollectionsRequest&,
                             v1::ListCollectionsResponse& response) {
  for (const auto& collection : call.engine.List()) {
    *response.add_collections() = Describe(*collection->Current());
  }
  return absl::OkStatus();
}

absl::Status DescribeCollection(Call call, const v1::DescribeCollectionRequest& request,
                                v1::DescribeCollectionResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  *response.mutable_collection() = Describe(*snapshot);
  return absl::OkStatus();
}

absl::Status DropCollection(Call call, const v1::DropCollectionRequest& request,
                            v1::DropCollectionResponse&) {
  return call.engine.Drop(request.collection());
}

}  // namespace isotrope::api
