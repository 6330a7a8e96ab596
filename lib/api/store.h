#pragma once

#include "isotrope/v1/store_service.pb.h"
#include "lib/api/call.h"

namespace isotrope::api {

Handler<v1::StartBackupRequest, v1::StartBackupResponse> StartBackup;
Handler<v1::ReadBackupRequest, v1::ReadBackupResponse> ReadBackup;
Handler<v1::CheckStoreRequest, v1::CheckStoreResponse> CheckStore;
Handler<v1::RepairStoreRequest, v1::RepairStoreResponse> RepairStore;

}  // namespace isotrope::api
