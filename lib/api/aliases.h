#pragma once

#include "isotrope/v1/alias_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::SetAliasRequest, v1::SetAliasResponse> SetAlias;
Handler<v1::RollbackAliasRequest, v1::RollbackAliasResponse> RollbackAlias;
Handler<v1::DeleteAliasRequest, v1::DeleteAliasResponse> DeleteAlias;
Handler<v1::ListAliasesRequest, v1::ListAliasesResponse> ListAliases;

}  // namespace isotrope::api
