#include "lib/api/aliases.h"

#include "absl/status/status_macros.h"
#include "lib/api/checks.h"
#include "lib/base/errors.h"
#include "lib/service/engine.h"

namespace isotrope::api {
namespace {

constexpr size_t kAliasReasonBytes = 1024;

absl::Status MoveAlias(Engine& engine, const auto& request, std::string_view target, bool rollback,
                       auto& response) {
  ABSL_RETURN_IF_ERROR(
      CheckRange("the reason's length", request.reason().size(), 0, kAliasReasonBytes));
  ABSL_ASSIGN_OR_RETURN(const auto collection, engine.Find(target));
  if (collection->info().name != target)
    return Invalid(Quoted(target), " is an alias; name a collection");
  v1::AliasMove move;
  move.set_to_collection(collection->info().name);
  move.set_rollback(rollback);
  move.set_reason(request.reason());
  ABSL_ASSIGN_OR_RETURN(*response.mutable_alias(), engine.aliases().Move(request.alias(), move));
  return absl::OkStatus();
}

}  // namespace

absl::Status SetAlias(Call call, const v1::SetAliasRequest& request,
                      v1::SetAliasResponse& response) {
  ABSL_RETURN_IF_ERROR(CheckName("alias", request.alias()));
  return call.engine.ChangeNames([&] {
    if (!call.engine.aliases().Resolve(request.alias()) && call.engine.Find(request.alias()).ok()) {
      return absl::AlreadyExistsError(
          absl::StrCat(Quoted(request.alias()), " is a collection; give the alias another name"));
    }
    return MoveAlias(call.engine, request, request.collection(), /*rollback=*/false, response);
  });
}

absl::Status RollbackAlias(Call call, const v1::RollbackAliasRequest& request,
                           v1::RollbackAliasResponse& response) {
  return call.engine.ChangeNames([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const v1::Alias alias, call.engine.aliases().Find(request.alias()));
    ABSL_ASSIGN_OR_RETURN(const std::string previous, Aliases::Previous(alias));
    return MoveAlias(call.engine, request, previous, /*rollback=*/true, response);
  });
}

absl::Status DeleteAlias(Call call, const v1::DeleteAliasRequest& request,
                         v1::DeleteAliasResponse&) {
  return call.engine.ChangeNames([&] { return call.engine.aliases().Remove(request.alias()); });
}

absl::Status ListAliases(Call call, const v1::ListAliasesRequest&,
                         v1::ListAliasesResponse& response) {
  for (v1::Alias& alias : call.engine.aliases().List()) *response.add_aliases() = std::move(alias);
  return absl::OkStatus();
}

}  // namespace isotrope::api
