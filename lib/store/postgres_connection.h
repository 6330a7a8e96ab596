// libpqxx with statuses, and libpq for the binary COPY that libpqxx lacks.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/store/postgres_binary.h"

struct pg_conn;
namespace pqxx {
class connection;
}

namespace isotrope::postgres {

// For one thread at a time. DeadlineExceeded: a lock was not granted within lock_timeout.
class Connection {
 public:
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::string& uri);
  ~Connection();

  // The first column of the first row, unless there is none or it is NULL. Strings are sent as
  // binary values. Without parameters `sql` may hold several statements, and the last one answers.
  absl::StatusOr<std::optional<int64_t>> Integer(const std::string& sql,
                                                 const auto&... parameters) {
    return Execute(sql, {ToParameter(parameters)...});
  }

  absl::Status Run(const std::string& sql, const auto&... parameters) {
    return Integer(sql, parameters...).status();
  }

  // Streams the rows of `select`, each valid during its call.
  absl::Status CopyOut(std::string_view select, absl::FunctionRef<void(const Row&)> on_row);
  absl::Status CopyIn(std::string_view table, const Rows& rows);

  // `on_payload` is called from within AwaitNotifications().
  absl::Status Listen(std::string_view channel, std::function<void(std::string_view)> on_payload);
  // May return early with none.
  absl::Status AwaitNotifications(absl::Duration timeout);

  // Whether it is connected and outside any transaction.
  bool reusable() const;
  bool lost() const;

 private:
  using Parameter = std::variant<int64_t, std::string_view>;

  explicit Connection(pg_conn* raw);

  static Parameter ToParameter(std::integral auto number) { return static_cast<int64_t>(number); }
  static Parameter ToParameter(std::string_view bytes) { return bytes; }

  absl::StatusOr<std::optional<int64_t>> Execute(const std::string& sql,
                                                 std::initializer_list<Parameter> parameters);
  absl::Status Catching(absl::FunctionRef<void()> call);
  absl::Status StartCopy(const std::string& sql);
  absl::Status FinishCopy();
  absl::Status Failure(std::string_view sqlstate, std::string_view message) const;

  pg_conn* const raw_;  // Owned by connection_.
  const std::unique_ptr<pqxx::connection> connection_;
};

}  // namespace isotrope::postgres
