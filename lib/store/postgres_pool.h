#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "lib/store/postgres_connection.h"

namespace isotrope::postgres {

// Connections, and transactions on them. It grows on demand: a caller may need a connection while
// it holds another for a lock, so a limit could deadlock. Thread-safe.
class ConnectionPool {
 public:
  using Body = absl::FunctionRef<absl::Status(Connection&)>;

  explicit ConnectionPool(std::string uri) : uri_(std::move(uri)) {}

  const std::string& uri() const { return uri_; }

  // A connection on which `first` has succeeded. If an idle one turns out to be lost, `first` runs
  // again on a new one, so it must be safe to repeat.
  absl::StatusOr<std::unique_ptr<Connection>> Take(Body first);
  void GiveBack(std::unique_ptr<Connection> db);

  // Runs `body` outside any transaction, and perhaps twice.
  absl::Status Ask(Body body);
  // Runs `body` once, against one moment of the database.
  absl::Status Read(Body body);
  // Runs `body` once, and commits durably if it succeeds.
  absl::Status Write(Body body);

 private:
  const std::string uri_;
  absl::Mutex mu_;
  std::vector<std::unique_ptr<Connection>> idle_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope::postgres
