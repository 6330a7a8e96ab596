// How nodes wake each other and keep each other out: NOTIFY and advisory locks.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/store/postgres_pool.h"
#include "lib/store/shared_store.h"

namespace isotrope::postgres {

// An SQL expression that sends `notice` when its transaction commits.
std::string NotifyCall(const SharedStore::Notice& notice);

// Changes Heads::names and announces that. It locks the one row that all such writers share, so it
// comes last in a transaction.
absl::Status ChangeNames(Connection& db);

absl::StatusOr<SharedStore::Lock> AcquireLock(const std::shared_ptr<ConnectionPool>& pool,
                                              std::string_view name, absl::Duration patience);

absl::StatusOr<std::unique_ptr<SharedStore::Subscription>> OpenSubscription(
    const std::string& uri, std::string_view presence);

}  // namespace isotrope::postgres
