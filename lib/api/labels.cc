#include <utility>

#include "absl/strings/ascii.h"
#include "lib/api/access.h"
#include "lib/api/checks.h"
#include "lib/api/versions.h"
#include "lib/service/label_moves.h"
#include "lib/service/limits.h"

namespace isotrope::api {
namespace {

absl::StatusOr<v1::LabelMove> MoveAskedBy(const auto& request, std::string_view label) {
  ABSL_RETURN_IF_ERROR(
      CheckRange("the caller's length", request.caller().size(), 0, limits::kNameBytes));
  v1::LabelMove move;
  move.set_label(label);
  move.set_caller(request.caller());
  move.set_verdict(v1::VERDICT_UNEVALUATED);
  return move;
}

absl::Status Move(Call call, const auto& request, std::string_view label, const Destination& to,
                  auto& response) {
  ABSL_ASSIGN_OR_RETURN(const auto collection, call.engine.Find(request.collection()));
  if (to.version && to.version->empty()) {
    return Invalid("name the version for ", Quoted(label), " to serve");
  }
  ABSL_ASSIGN_OR_RETURN(*response.mutable_move(), MoveAskedBy(request, label));
  ABSL_ASSIGN_OR_RETURN(const Revision revision,
                        MoveLabel(*collection, to, *response.mutable_move(), call.task));
  response.set_revision(revision);
  return absl::OkStatus();
}

}  // namespace

absl::Status Promote(Call call, const v1::PromoteRequest& request, v1::PromoteResponse& response) {
  if (request.force() && request.require_pass()) {
    return Invalid("a promotion cannot both be forced and require a pass");
  }
  return Move(call, request, kLiveLabel,
              {request.version(), request.force(), request.require_pass()}, response);
}

absl::Status SetLabel(Call call, const v1::SetLabelRequest& request,
                      v1::SetLabelResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckName("label", request.label()));
  if (!absl::ascii_isalpha(request.label().front())) {
    return Invalid("label ", Quoted(request.label()),
                   " must start with a letter, so that it cannot be taken for a version's number");
  }
  return Move(call, request, request.label(), {request.version()}, response);
}

absl::Status Rollback(Call call, const v1::RollbackRequest& request,
                      v1::RollbackResponse& response) {
  return Move(call, request, kLiveLabel, {}, response);
}

absl::Status DeleteLabel(Call call, const v1::DeleteLabelRequest& request,
                         v1::DeleteLabelResponse& response) {
  if (request.label() == kLiveLabel) return Invalid("the label live cannot be removed, only moved");
  ABSL_ASSIGN_OR_RETURN(v1::LabelMove move, MoveAskedBy(request, request.label()));
  return Write(call, request, response, [&](const Snapshot& snapshot, Batch& batch) {
    const auto label = snapshot.catalogue->labels.find(request.label());
    if (label == snapshot.catalogue->labels.end()) {
      return NotFound("no label ", Quoted(request.label()));
    }
    CatalogueWriter(batch).RemoveLabel(request.label());
    move.set_previous_version(label->second.version());
    RecordMove(*snapshot.catalogue, move, batch);
    return absl::OkStatus();
  });
}

absl::Status ListLabelMoves(Call call, const v1::ListLabelMovesRequest& request,
                            v1::ListLabelMovesResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const SnapshotPtr snapshot, Read(call, request));
  for (const auto& [number, move] : snapshot->catalogue->moves) *response.add_moves() = *move;
  return absl::OkStatus();
}

}  // namespace isotrope::api
