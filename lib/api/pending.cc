#include "isotrope/v1/methods.h"
#include "lib/api/call.h"

namespace isotrope::api {

absl::Status Replace(Call, const v1::ReplaceRequest&, v1::ReplaceResponse&) {
  return absl::UnimplementedError("not built yet");
}
absl::Status UpdatePayload(Call, const v1::UpdatePayloadRequest&, v1::UpdatePayloadResponse&) {
  return absl::UnimplementedError("not built yet");
}
absl::Status SearchAbove(Call, const v1::SearchAboveRequest&, v1::SearchAboveResponse&) {
  return absl::UnimplementedError("not built yet");
}
absl::Status FindDuplicates(Call, const v1::FindDuplicatesRequest&, v1::FindDuplicatesResponse&) {
  return absl::UnimplementedError("not built yet");
}
absl::Status SetAlias(Call, const v1::SetAliasRequest&, v1::SetAliasResponse&) {
  return absl::UnimplementedError("not built yet");
}
absl::Status RollbackAlias(Call, const v1::RollbackAliasRequest&, v1::RollbackAliasResponse&) {
  return absl::UnimplementedError("not built yet");
}
absl::Status DeleteAlias(Call, const v1::DeleteAliasRequest&, v1::DeleteAliasResponse&) {
  return absl::UnimplementedError("not built yet");
}
absl::Status ListAliases(Call, const v1::ListAliasesRequest&, v1::ListAliasesResponse&) {
  return absl::UnimplementedError("not built yet");
}

}  // namespace isotrope::api
