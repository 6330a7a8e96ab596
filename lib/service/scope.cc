#include "lib/service/scope.h"

#include <string>

#include "absl/status/status_macros.h"
#include "lib/base/errors.h"

namespace isotrope {
namespace {

constexpr size_t kTenantBytes = 256;

}  // namespace

absl::StatusOr<Scope> Scope::Of(const Snapshot& whole, std::string_view tenant,
                                const v1::Filter& filter, Task& task) {
  using View = std::shared_ptr<const Snapshot>;
  Scope scope(whole);
  if (!tenant.empty()) {
    ABSL_RETURN_IF_ERROR(CheckTenant(*whole.info, tenant));
    ABSL_ASSIGN_OR_RETURN(const auto view, whole.views.Get(std::string(tenant), [&] {
      return whole.OfTenant(tenant, task);
    }));
    scope.owned_ = *view;
  }
  if (filter.kind_case() == v1::Filter::KIND_NOT_SET) return scope;

  const auto select = [&]() -> absl::StatusOr<View> {
    ABSL_ASSIGN_OR_RETURN(const Predicate predicate, Predicate::Of(filter));
    if (!predicate.has_condition()) return nullptr;
    return scope.owned().Where(predicate, task);
  };
  const std::string key = std::string(tenant) + kTenantSeparator + filter.SerializeAsString();
  ABSL_ASSIGN_OR_RETURN(const auto view, whole.views.Get(key, select));
  scope.matching_ = *view;
  return scope;
}

absl::Status CheckTenant(const CollectionInfo& info, std::string_view tenant) {
  if (info.tenant_field.empty()) {
    return Invalid("collection ", Quoted(info.name),
                   " has no tenants; create it with a tenant field, or use a filter");
  }
  if (tenant.empty() || tenant.size() > kTenantBytes ||
      tenant.find(kTenantSeparator) != std::string_view::npos) {
    return Invalid("tenant ", Quoted(tenant), " must be 1 to ", kTenantBytes, " bytes without '/'");
  }
  return absl::OkStatus();
}

absl::Status RequireTenant(const CollectionInfo& info, std::string_view tenant) {
  if (info.tenant_field.empty() || !tenant.empty()) return absl::OkStatus();
  return Invalid("collection ", Quoted(info.name), " has tenants (by ", Quoted(info.tenant_field),
                 "), so the request must name one");
}

}  // namespace isotrope
