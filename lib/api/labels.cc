#include "absl/strings/ascii.h"
#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/versions.h"
#include "lib/service/experiments.h"
#include "lib/service/indexing.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

constexpr int kMovesKept = 256;

// Gives the label as it should be, from the catalogue as it is.
using Move = absl::FunctionRef<absl::StatusOr<stored::Label>(const Catalogue&, stored::Label)>;

// A label only ever points at a loaded version, so one that is not is loaded first.
absl::Status MoveLabel(Call call, std::string_view collection_name, std::string_view name,
                       Move move, auto& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(collection_name));
  v1::LabelMove& made = *response.mutable_move();
  made.set_label(name);
  bool loaded = false;
  const auto decide = [&](const Snapshot& snapshot, Batch& batch) -> absl::Status {
    const Catalogue& catalogue = *snapshot.catalogue;
    const auto found = catalogue.labels.find(name);
    if (found == catalogue.labels.end() && catalogue.labels.size() >= limits::kLabels) {
      return Exhausted("labels of one collection", limits::kLabels);
    }
    const stored::Label before = found == catalogue.labels.end() ? stored::Label() : found->second;
    ABSL_ASSIGN_OR_RETURN(const stored::Label after, move(catalogue, before));
    made.set_previous_version(before.version());
    made.set_version(after.version());
    loaded = catalogue.versions.at(after.version())->about.loaded();
    if (loaded && after.version() != before.version()) {
      CatalogueWriter(batch).PutLabel(name, after);
      StopExperimentOn(catalogue, name, batch);
    }
    return absl::OkStatus();
  };
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, collection->Change(decide));
    response.set_revision(snapshot->revision);
    if (loaded) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(isotrope::LoadVersion(*collection, made.version(), call.task).status());
  }
}

absl::Status PointLabel(Call call, const auto& request, std::string_view name, auto& response) {
  if (request.version().empty()) return Invalid("name the version for ", Quoted(name), " to serve");
  const auto forward = [&](const Catalogue& catalogue,
                           stored::Label label) -> absl::StatusOr<stored::Label> {
    ABSL_ASSIGN_OR_RETURN(const Version* target, catalogue.Resolve(request.version()));
    auto& history = *label.mutable_history();
    if (history.size() == kMovesKept) history.erase(history.begin());
    if (label.version() != 0) history.Add(label.version());
    label.set_version(target->number());
    return label;
  };
  return MoveLabel(call, request.collection(), name, forward, response);
}

}  // namespace

absl::Status Promote(Call call, const v1::PromoteRequest& request, v1::PromoteResponse& response) {
  return PointLabel(call, request, kLiveLabel, response);
}

absl::Status SetLabel(Call call, const v1::SetLabelRequest& request,
                      v1::SetLabelResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckName("label", request.label()));
  if (!absl::ascii_isalpha(request.label().front())) {
    return Invalid("label ", Quoted(request.label()),
                   " must start with a letter, so that it cannot be taken for a version's number");
  }
  return PointLabel(call, request, request.label(), response);
}

absl::Status Rollback(Call call, const v1::RollbackRequest& request,
                      v1::RollbackResponse& response) {
  const auto back = [](const Catalogue& catalogue,
                       stored::Label label) -> absl::StatusOr<stored::Label> {
    while (!label.history().empty()) {
      const VersionNumber earlier = *label.history().rbegin();
      label.mutable_history()->RemoveLast();
      if (earlier != label.version() && catalogue.versions.contains(earlier)) {
        label.set_version(earlier);
        return label;
      }
    }
    return Unmet("there is no earlier version to roll back to: live is version ", label.version());
  };
  return MoveLabel(call, request.collection(), kLiveLabel, back, response);
}

absl::Status DeleteLabel(Call call, const v1::DeleteLabelRequest& request,
                         v1::DeleteLabelResponse& response) {
  if (request.label() == kLiveLabel) return Invalid("the label live cannot be removed, only moved");
  return Write(call, request, response, [&](const Snapshot& snapshot, Batch& batch) {
    if (!snapshot.catalogue->labels.contains(request.label())) {
      return NotFound("no label ", Quoted(request.label()));
    }
    CatalogueWriter(batch).RemoveLabel(request.label());
    StopExperimentOn(*snapshot.catalogue, request.label(), batch);
    return absl::OkStatus();
  });
}

}  // namespace isotrope::api
