// The two ways to make a version: Fit and ImportVersion.

#include <utility>

#include "lib/api/access.h"
#include "lib/api/versions.h"
#include "lib/service/indexing.h"
#include "lib/service/matched_set.h"
#include "lib/service/new_version.h"
#include "lib/transform/safetensors.h"

namespace isotrope::api {
namespace {

using Drafter = absl::AnyInvocable<absl::StatusOr<Draft>(Task&)>;

// `what` made a transform for vectors of this dimension and encoder.
absl::Status CheckSuits(const CollectionInfo& info, std::string_view what, size_t dimension,
                        std::string_view encoder) {
  if (dimension != info.dimension) {
    return Invalid(what, " has dimension ", dimension, ", but collection ", Quoted(info.name),
                   " has ", info.dimension);
  }
  if (!encoder.empty() && !info.encoder.empty() && encoder != info.encoder) {
    return Invalid(what, " is of encoder ", Quoted(encoder), ", but collection ", Quoted(info.name),
                   " is of ", Quoted(info.encoder));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Job> StartJob(Call call, const std::shared_ptr<Collection>& collection,
                                 std::string description, const v1::IndexOptions& requested,
                                 size_t output_dimension, Drafter drafter) {
  ABSL_ASSIGN_OR_RETURN(v1::IndexOptions index, ResolveIndexOptions(requested, output_dimension));
  ABSL_RETURN_IF_ERROR(CheckRoomForVersion(*collection->Current()));
  auto body = [index = std::move(index), drafter = std::move(drafter)](
                  Collection& target, const v1::Job& job, Task& task) mutable -> absl::Status {
    const absl::Time started = absl::Now();
    ABSL_ASSIGN_OR_RETURN(Draft draft, drafter(task));
    *draft.about.mutable_index() = index;
    return AddVersion(target, std::move(draft), job, started, task);
  };
  return call.engine.jobs().Start(collection, std::move(description), std::move(body), requested);
}

}  // namespace

absl::Status Fit(Call call, const v1::FitRequest& request, v1::FitResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_ASSIGN_OR_RETURN(const Spec spec, Spec::Parse(request.spec(), collection->info().dimension));
  std::shared_ptr<Collection> source = collection;
  if (!request.source_collection().empty()) {
    ABSL_ASSIGN_OR_RETURN(source, call.engine.Find(request.source_collection()));
    ABSL_RETURN_IF_ERROR(CheckSuits(collection->info(), "the source collection",
                                    source->info().dimension, source->info().encoder));
  }
  // The records as they are now, whatever is written while the job waits.
  const SnapshotPtr rows = source->Current();
  ABSL_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(call, *rows, request));
  std::shared_ptr<const stored::EvaluationSet> set;
  if (spec.needs_labels()) {
    auto found = rows->catalogue->FindEvaluationSet(request.evaluation_set());
    if (!found.ok()) return About(found.status(), "this spec learns from labels");
    set = *std::move(found);
  }
  auto drafter = [=](Task& task) -> absl::StatusOr<Draft> {
    MatchedSet matched;
    if (set != nullptr) {
      ABSL_ASSIGN_OR_RETURN(matched, MatchedSet::Of(*rows, *set, task));
    }
    return FitDraft({scope.matching(), request.sample(), request.seed()}, spec, matched.testbed,
                    task);
  };
  ABSL_ASSIGN_OR_RETURN(*response.mutable_job(),
                        StartJob(call, collection, absl::StrCat("fit ", spec.ToString()),
                                 request.index(), spec.dims, std::move(drafter)));
  return absl::OkStatus();
}

absl::Status ImportVersion(Call call, const v1::ImportVersionRequest& request,
                           v1::ImportVersionResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  ABSL_ASSIGN_OR_RETURN(ImportedTransform imported, FromSafetensors(request.safetensors()));
  const auto& [spec, encoder, rows] = imported.provenance;
  ABSL_RETURN_IF_ERROR(CheckSuits(collection->info(), "the file's transform",
                                  imported.transform.input_dimension(), encoder));
  Draft draft{std::make_shared<Transform>(std::move(imported.transform))};
  const absl::StatusOr<Spec> parsed = Spec::Parse(spec, collection->info().dimension);
  draft.about.mutable_report()->set_rows(rows);
  draft.about.set_spec(parsed.ok() ? parsed->ToString() : "imported");
  draft.about.mutable_report()->set_saw_labels(parsed.ok() && parsed->needs_labels());
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_job(),
      StartJob(call, collection, "import a version", request.index(),
               draft.transform->output_dimension(), [draft](Task&) { return draft; }));
  return absl::OkStatus();
}

}  // namespace isotrope::api
