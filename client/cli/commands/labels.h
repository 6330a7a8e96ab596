#pragma once

#include <cstdint>
#include <string>

#include "client/cli/session.h"

namespace isotrope::cli {

// Who the history will name: $ISOTROPE_CALLER, or else the user's name.
std::string Caller();

absl::Status PrintMove(const Session& session, const std::string& collection,
                       const v1::LabelMove& move, uint64_t revision);

// Sends a request that moves a label, and prints what happened.
absl::Status MoveLabel(Session& session, auto request) {
  request.set_caller(Caller());
  ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
  return PrintMove(session, request.collection(), response.move(), response.revision());
}

}  // namespace isotrope::cli
