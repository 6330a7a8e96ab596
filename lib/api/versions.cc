#include "lib/api/versions.h"

#include "absl/strings/str_join.h"
#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/service/experiments.h"
#include "lib/service/indexing.h"
#include "lib/service/relevance.h"
#include "lib/transform/batches.h"
#include "lib/transform/safetensors.h"

namespace isotrope::api {
namespace {

// A version that no label points at, for the caller to `verb`.
absl::StatusOr<const Version*> ResolveUnlabelled(const Catalogue& catalogue, std::string_view name,
                                                 std::string_view verb) {
  if (name.empty()) return Invalid("name the version to ", verb);
  ABSL_ASSIGN_OR_RETURN(const Version* version, catalogue.Resolve(name));
  ABSL_RETURN_IF_ERROR(CheckNotUnderTest(catalogue, version->number(), verb));
  const v1::Version about = catalogue.Describe(*version);
  if (about.labels().empty()) return version;
  return Unmet("cannot ", verb, " version ", version->number(), " while it has the label ",
               absl::StrJoin(about.labels(), " and "));
}

}  // namespace

absl::Status ListVersions(Call call, const v1::ListVersionsRequest& request,
                          v1::ListVersionsResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  for (const auto& [number, version] : snapshot->catalogue->versions) {
    *response.add_versions() = snapshot->catalogue->Describe(*version);
  }
  return absl::OkStatus();
}

absl::Status DescribeVersion(Call call, const v1::DescribeVersionRequest& request,
                             v1::DescribeVersionResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->catalogue->Resolve(request.version()));
  *response.mutable_version() = snapshot->catalogue->Describe(*version);
  return absl::OkStatus();
}

absl::Status DeleteVersion(Call call, const v1::DeleteVersionRequest& request,
                           v1::DeleteVersionResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  VersionNumber number = 0;
  const auto remove = [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Version* version,
                          ResolveUnlabelled(*snapshot.catalogue, request.version(), "delete"));
    number = version->number();
    if (number == kRawVersion) {
      return Unmet("version 1 is the raw vectors, and stays; unload it to free its index");
    }
    CatalogueWriter(batch).RemoveVersion(number);
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(Write(*collection, response, remove));
  return RelevanceNotes{call.engine.store(), collection->info().id, number}.RemoveAll();
}

absl::Status UnloadVersion(Call call, const v1::UnloadVersionRequest& request,
                           v1::UnloadVersionResponse& response) {
  return Write(
      call, request, response, [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const Version* version,
                              ResolveUnlabelled(*snapshot.catalogue, request.version(), "unload"));
        v1::Version& about = *response.mutable_version() = version->about;
        about.set_loaded(false);
        if (version->about.loaded())
          CatalogueWriter(batch).PutVersion(about, *version->recipe.plan);
        return absl::OkStatus();
      });
}

absl::Status LoadVersion(Call call, const v1::LoadVersionRequest& request,
                         v1::LoadVersionResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  const SnapshotPtr before = collection->Current();
  ABSL_ASSIGN_OR_RETURN(const Version* version, before->catalogue->Resolve(request.version()));
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr after,
                        isotrope::LoadVersion(*collection, version->number(), call.task));
  ABSL_RETURN_IF_ERROR(AwaitIndexes(*collection, version->number(), call.task));
  const Catalogue& catalogue = *after->catalogue;
  *response.mutable_version() = catalogue.Describe(*catalogue.versions.at(version->number()));
  response.set_revision(after->revision);
  return absl::OkStatus();
}

absl::Status Apply(Call call, const v1::ApplyRequest& request, v1::ApplyResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->catalogue->Resolve(request.version()));
  ABSL_RETURN_IF_ERROR(CheckEncoder(*snapshot->info, request.encoder()));
  ABSL_ASSIGN_OR_RETURN(const auto vectors,
                        CheckVectors(request.vectors(), snapshot->info->dimension));
  for (size_t i = 0; i < vectors.size(); ++i) {
    ABSL_RETURN_IF_ERROR(About(version->transform().CheckLength(vectors[i]), "vector ", i));
  }
  const Side side = request.as_queries() ? Side::kQuery : Side::kRecord;
  ABSL_ASSIGN_OR_RETURN(const Matrix mapped,
                        MapAll(version->transform(), vectors, call.task, side));
  for (size_t i = 0; i < mapped.rows(); ++i) {
    response.add_vectors()->mutable_values()->Assign(mapped[i].begin(), mapped[i].end());
  }
  response.set_version(version->number());
  return absl::OkStatus();
}

absl::Status ExportVersion(Call call, const v1::ExportVersionRequest& request,
                           v1::ExportVersionResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  ABSL_ASSIGN_OR_RETURN(const Version* version, snapshot->catalogue->Resolve(request.version()));
  response.set_safetensors(ToSafetensors(
      version->transform(),
      {version->about.spec(), snapshot->info->encoder, version->about.report().rows()}));
  response.set_version(version->number());
  return absl::OkStatus();
}

}  // namespace isotrope::api
