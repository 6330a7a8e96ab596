#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "isotrope/v1/alias_service.pb.h"
#include "lib/store/store.h"

namespace isotrope {

// Movable names for collections, kept as the server's notes. Thread-safe, but changes must be made
// under Engine::ChangeNames(), which keeps them and the collections' own names apart.
class Aliases {
 public:
  explicit Aliases(Store& store) : store_(store) {}

  absl::Status Load();

  // The collection that `name` points at, if it is an alias.
  std::optional<std::string> Resolve(std::string_view name) const;
  // NotFound: there is no such alias.
  absl::StatusOr<v1::Alias> Find(std::string_view name) const;
  // In order of name.
  std::vector<v1::Alias> List() const;

  // Makes the move, creating the alias if need be.
  absl::StatusOr<v1::Alias> Move(std::string_view name, v1::AliasMove move);
  absl::Status Remove(std::string_view name);

  // Where a rollback would take it. FailedPrecondition: its history has no move left to undo.
  static absl::StatusOr<std::string> Previous(const v1::Alias& alias);

 private:
  Store& store_;
  mutable absl::Mutex mu_;
  std::map<std::string, v1::Alias, std::less<>> aliases_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
