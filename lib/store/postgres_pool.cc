#include "lib/store/postgres_pool.h"

#include "lib/base/errors.h"

namespace isotrope::postgres {
namespace {

constexpr size_t kMostIdle = 8;

// TCP's timeout also ends a connection whose reader pauses, as a backup's may.
constexpr char kBeginReading[] = R"sql(
  BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL tcp_user_timeout = '5min'
)sql";

// A writer that stalls must not keep a collection's row locked.
constexpr char kBeginWriting[] = R"sql(
  BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL idle_in_transaction_session_timeout = '30s';
  SELECT count(set_config('synchronous_commit', 'on', true))
  WHERE current_setting('synchronous_commit') <> 'remote_apply'
)sql";

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> ConnectionPool::Take(Body first) {
  std::unique_ptr<Connection> db;
  if (absl::MutexLock lock(mu_); !idle_.empty()) {
    db = std::move(idle_.back());
    idle_.pop_back();
  }
  if (db != nullptr) {
    absl::Status status = first(*db);
    if (status.ok()) return db;
    if (!db->lost()) return status;
    // The others are as old, and each might take a timeout to say so.
    absl::MutexLock lock(mu_);
    idle_.clear();
  }
  ABSL_ASSIGN_OR_RETURN(db, Connection::Open(uri_));
  ABSL_RETURN_IF_ERROR(first(*db));
  return db;
}

void ConnectionPool::GiveBack(std::unique_ptr<Connection> db) {
  absl::MutexLock lock(mu_);
  if (db->reusable() && idle_.size() < kMostIdle) idle_.push_back(std::move(db));
}

absl::Status ConnectionPool::Ask(Body body) {
  ABSL_ASSIGN_OR_RETURN(auto db, Take(body));
  GiveBack(std::move(db));
  return absl::OkStatus();
}

absl::Status ConnectionPool::Read(Body body) {
  ABSL_ASSIGN_OR_RETURN(auto db, Take([](Connection& taken) { return taken.Run(kBeginReading); }));
  absl::Status status = body(*db);
  db->Run("ROLLBACK").IgnoreError();
  GiveBack(std::move(db));
  return status;
}

absl::Status ConnectionPool::Write(Body body) {
  ABSL_ASSIGN_OR_RETURN(auto db, Take([](Connection& taken) { return taken.Run(kBeginWriting); }));
  absl::Status status = body(*db);
  if (status.ok()) {
    status = db->Run("COMMIT");
    if (db->lost()) status = About(status, "the write may or may not have been committed");
  } else {
    db->Run("ROLLBACK").IgnoreError();
  }
  // A server that has turned read-only keeps its connections, and a new one may find the primary.
  if (!absl::IsUnavailable(status)) GiveBack(std::move(db));
  return status;
}

}  // namespace isotrope::postgres
