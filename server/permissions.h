// What a key may do. Everything is read from the descriptors, so a new method is guarded as it is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/keys.h"
#include "server/methods.h"

namespace isotrope {

// All three fail with PermissionDenied.

absl::Status CheckRole(const Key& key, const Method& method);

// For `what` concerns the whole server.
absl::Status CheckUnlimited(const Key& key, std::string_view what);

// A key that is limited to collections must hold every name in the request's string fields called
// `collection`, `*_collection` or `alias`, at any depth, and there must be one. Listings pass.
absl::Status CheckCollections(const Key& key, const Method& method,
                              const google::protobuf::Message& request);

// Those names.
std::vector<std::string> NamesIn(const google::protobuf::Message& request);

// Leaves in a listing only the key's own collections or aliases.
void HideOthers(const Key& key, google::protobuf::Message& response);

// Puts the key's name in front of the request's `caller`, if it has one, for the history.
void SignRequest(const Key& key, google::protobuf::Message& request);

}  // namespace isotrope
