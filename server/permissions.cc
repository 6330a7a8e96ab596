#include "server/permissions.h"

#include <string>
#include <vector>

#include "isotrope/v1/alias_service.pb.h"
#include "isotrope/v1/collection_service.pb.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"

namespace isotrope {
namespace {

using google::protobuf::DynamicCastMessage;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

absl::Status Denied(const Key& key, const auto&... parts) {
  return absl::PermissionDeniedError(absl::StrCat("key ", Quoted(key.name), " ", parts...));
}

bool NamesCollection(const FieldDescriptor& field) {
  const std::string_view name = field.name();
  return field.type() == FieldDescriptor::TYPE_STRING &&
         (name == "collection" || name == "alias" || name.ends_with("_collection"));
}

void FindNames(const Message& message, std::vector<std::string>& names) {
  const auto& fields = *message.GetReflection();
  std::vector<const FieldDescriptor*> present;
  fields.ListFields(message, &present);
  for (const FieldDescriptor* field : present) {
    const bool nested = field->message_type() != nullptr;
    if (!nested && !NamesCollection(*field)) continue;
    if (!field->is_repeated()) {
      nested ? FindNames(fields.GetMessage(message, field), names)
             : names.push_back(fields.GetString(message, field));
      continue;
    }
    for (int i = 0; i < fields.FieldSize(message, field); ++i) {
      nested ? FindNames(fields.GetRepeatedMessage(message, field, i), names)
             : names.push_back(fields.GetRepeatedString(message, field, i));
    }
  }
}

void KeepOwn(const Key& key, auto& listed) {
  google::protobuf::erase_if(
      listed, [&](const auto& item) { return !key.collections.contains(item.name()); });
}

// Keeps the moves to the key's own collections.
void HideMoves(const Key& key, v1::Alias& alias) {
  google::protobuf::erase_if(*alias.mutable_moves(), [&](const v1::AliasMove& move) {
    return !key.collections.contains(move.to_collection());
  });
  for (v1::AliasMove& move : *alias.mutable_moves()) {
    if (!key.collections.contains(move.from_collection())) move.clear_from_collection();
  }
}

}  // namespace

absl::Status CheckRole(const Key& key, const Method& method) {
  if (key.role >= method.role()) return absl::OkStatus();
  return Denied(key, "has the role ", RoleName(key.role), ", but ", method.name(), " needs ",
                RoleName(method.role()));
}

absl::Status CheckUnlimited(const Key& key, std::string_view what) {
  if (key.collections.empty()) return absl::OkStatus();
  return Denied(key, "is limited to some collections, and ", what, " names none");
}

absl::Status CheckCollections(const Key& key, const Method& method, const Message& request) {
  if (key.collections.empty() || method.name() == "ListCollections" ||
      method.name() == "ListAliases") {
    return absl::OkStatus();
  }
  if (method.name() == "RollbackAlias") {
    return Denied(key, "is limited to some collections, so it must name where an alias goes");
  }
  const std::vector<std::string> names = NamesIn(request);
  if (names.empty()) return CheckUnlimited(key, absl::StrCat("this ", method.name(), " request"));
  for (const std::string& name : names) {
    if (!key.collections.contains(name)) return Denied(key, "may not use ", Quoted(name));
  }
  return absl::OkStatus();
}

std::vector<std::string> NamesIn(const Message& request) {
  std::vector<std::string> names;
  FindNames(request, names);
  return names;
}

void HideOthers(const Key& key, Message& response) {
  if (key.collections.empty()) return;
  if (auto* list = DynamicCastMessage<v1::ListCollectionsResponse>(&response)) {
    KeepOwn(key, *list->mutable_collections());
  }
  if (auto* list = DynamicCastMessage<v1::ListAliasesResponse>(&response)) {
    KeepOwn(key, *list->mutable_aliases());
    for (v1::Alias& alias : *list->mutable_aliases()) HideMoves(key, alias);
  }
  if (auto* set = DynamicCastMessage<v1::SetAliasResponse>(&response))
    HideMoves(key, *set->mutable_alias());
}

void SignRequest(const Key& key, Message& request) {
  if (key.name.empty()) return;
  const FieldDescriptor* caller = request.GetDescriptor()->FindFieldByName("caller");
  if (caller == nullptr) return;
  const std::string declared = request.GetReflection()->GetString(request, caller);
  const std::string both = absl::StrCat(key.name, " (", declared, ")");
  request.GetReflection()->SetString(
      &request, caller, declared.empty() || both.size() > limits::kNameBytes ? key.name : both);
}

}  // namespace isotrope
