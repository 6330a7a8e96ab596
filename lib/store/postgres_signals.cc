#include "lib/store/postgres_signals.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/store/postgres_schema.h"

namespace isotrope::postgres {
namespace {

// A payload is "COLLECTION:MESSAGE", with the message in base 64.
constexpr char kChannel[] = "isotrope";
constexpr absl::Duration kPresencePatience = absl::Seconds(30);

// Whether the session got the lock. `mode` is "" or "_shared".
absl::StatusOr<bool> TakeLock(Connection& db, std::string_view name, std::string_view mode,
                              absl::Duration patience) {
  const auto key = static_cast<int64_t>(HashId(name));
  const int64_t milliseconds =
      std::min<int64_t>(absl::ToInt64Milliseconds(patience), std::numeric_limits<int32_t>::max());
  const auto granted = db.Integer(
      milliseconds > 0
          ? absl::Substitute("SET LOCAL lock_timeout = $2; SELECT 1 FROM pg_advisory_lock$0($1)",
                             mode, key, milliseconds)
          : absl::Substitute("SELECT 1 WHERE pg_try_advisory_lock$0($1)", mode, key));
  if (absl::IsDeadlineExceeded(granted.status())) return false;
  ABSL_RETURN_IF_ERROR(granted.status());
  return granted->has_value();
}

class HeldLock {
 public:
  HeldLock(std::shared_ptr<ConnectionPool> pool, std::unique_ptr<Connection> db)
      : pool_(std::move(pool)), db_(std::move(db)) {}

  // If this fails, closing the connection does the same.
  ~HeldLock() {
    if (db_->Run("SELECT pg_advisory_unlock_all()").ok()) pool_->GiveBack(std::move(db_));
  }

 private:
  const std::shared_ptr<ConnectionPool> pool_;
  std::unique_ptr<Connection> db_;
};

class Listener final : public SharedStore::Subscription {
 public:
  explicit Listener(std::unique_ptr<Connection> db) : db_(std::move(db)) {}

  absl::Status Start() {
    return db_->Listen(kChannel, [this](std::string_view payload) { Receive(payload); });
  }

  absl::StatusOr<std::vector<SharedStore::Notice>> Wait(absl::Duration timeout) override {
    const absl::Time deadline = absl::Now() + timeout;
    do {
      ABSL_RETURN_IF_ERROR(db_->AwaitNotifications(deadline - absl::Now()));
    } while (received_.empty() && absl::Now() < deadline);
    return std::exchange(received_, {});
  }

 private:
  void Receive(std::string_view payload) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(payload, ':');
    SharedStore::Notice notice;
    if (absl::SimpleAtoi(parts.first, &notice.collection) &&
        absl::Base64Unescape(parts.second, &notice.message)) {
      received_.push_back(std::move(notice));
    }
  }

  const std::unique_ptr<Connection> db_;
  std::vector<SharedStore::Notice> received_;
};

}  // namespace

std::string NotifyCall(const SharedStore::Notice& notice) {
  return absl::Substitute("pg_notify('$0', '$1:$2')", kChannel, notice.collection,
                          absl::Base64Escape(notice.message));
}

absl::Status ChangeNames(Connection& db) {
  // A counter could reach the same value again after a failover that lost commits.
  return db.Run(absl::StrCat("UPDATE store SET names = $1 RETURNING ", NotifyCall({})), NewStamp());
}

absl::StatusOr<SharedStore::Lock> AcquireLock(const std::shared_ptr<ConnectionPool>& pool,
                                              std::string_view name, absl::Duration patience) {
  bool granted = false;
  ABSL_ASSIGN_OR_RETURN(auto db, pool->Take([&](Connection& taken) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(granted, TakeLock(taken, name, "", patience));
    return absl::OkStatus();
  }));
  // Also after a timeout, which can strike just after the lock was granted.
  SharedStore::Lock lock = std::make_shared<HeldLock>(pool, std::move(db));
  return granted ? lock : nullptr;
}

absl::StatusOr<std::unique_ptr<SharedStore::Subscription>> OpenSubscription(
    const std::string& uri, std::string_view presence) {
  ABSL_ASSIGN_OR_RETURN(auto db, Connection::Open(uri));
  // Shared, since the server may not yet have noticed the loss of this node's last connection.
  ABSL_ASSIGN_OR_RETURN(const bool granted, TakeLock(*db, presence, "_shared", kPresencePatience));
  if (!granted) return absl::UnavailableError(absl::StrCat("another holds ", Quoted(presence)));
  auto listener = std::make_unique<Listener>(std::move(db));
  ABSL_RETURN_IF_ERROR(listener->Start());
  return listener;
}

}  // namespace isotrope::postgres
