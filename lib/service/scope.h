#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "isotrope/v1/filter.pb.h"
#include "lib/base/task.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// The records that a request is about, as views of a snapshot, which must outlive it.
class Scope {
 public:
  // Either may be empty. InvalidArgument: a bad filter, or a tenant where there are none.
  static absl::StatusOr<Scope> Of(const Snapshot& whole, std::string_view tenant,
                                  const v1::Filter& filter, Task& task);

  // The tenant's records, or all. Ids, z and BM25's statistics are theirs.
  const Snapshot& owned() const { return owned_ ? *owned_ : *whole_; }
  // Those of them that match the filter.
  const Snapshot& matching() const { return matching_ ? *matching_ : owned(); }
  // As Predicate::has_condition().
  bool has_condition() const { return matching_ != nullptr; }

 private:
  explicit Scope(const Snapshot& whole) : whole_(&whole) {}

  const Snapshot* whole_;
  std::shared_ptr<const Snapshot> owned_;
  std::shared_ptr<const Snapshot> matching_;
};

// InvalidArgument: the collection has no tenants, or no tenant can have this name.
absl::Status CheckTenant(const CollectionInfo& info, std::string_view tenant);

// InvalidArgument: the collection has tenants, and `tenant` is empty.
absl::Status RequireTenant(const CollectionInfo& info, std::string_view tenant);

}  // namespace isotrope
