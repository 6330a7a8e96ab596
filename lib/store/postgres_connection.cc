#include "lib/store/postgres_connection.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <libpq-fe.h>
#include <pqxx/connection>
#include <pqxx/nontransaction>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "lib/base/errors.h"

namespace isotrope::postgres {
namespace {

template <typename T, auto Free>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;
using OwnedResult = Owned<PGresult, &PQclear>;

constexpr size_t kCopyMessageBytes = 64 << 10;

constexpr std::pair<const char*, const char*> kUriDefaults[] = {
    {"target_session_attrs", "read-write"},
    {"connect_timeout", "5"},
    {"keepalives_idle", "5"},
    {"keepalives_interval", "2"},
    {"keepalives_count", "5"},
    {"tcp_user_timeout", "15000"},
    {"fallback_application_name", "isotrope"},
};

// Each query has one good plan, a walk along an index, and statistics are at their worst just
// after a load, so the other plans are ruled out. The server's own TCP settings free the locks of
// a node that has vanished, and its timeouts would end those of one that is only waiting.
constexpr char kSessionSettings[] = R"sql(
  SET search_path = isotrope;
  SET client_min_messages = warning;
  SELECT count(set_config(name, value, false)) FROM pg_settings JOIN (VALUES
    ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_sort', 'off'),
    ('enable_incremental_sort', 'off'), ('jit', 'off'), ('max_parallel_workers_per_gather', '0'),
    ('tcp_keepalives_idle', '5'), ('tcp_keepalives_interval', '2'), ('tcp_keepalives_count', '5'),
    ('tcp_user_timeout', '15000'), ('statement_timeout', '0'), ('lock_timeout', '0'),
    ('transaction_timeout', '0'), ('idle_session_timeout', '0'),
    ('idle_in_transaction_session_timeout', '0')
  ) AS wanted (name, value) USING (name) WHERE source <> 'client'
)sql";

// libpq quotes what it cannot parse, and takes the pieces of a password with a bare @ or / for a
// host or a port, which its errors then name.
absl::Status CheckUri(const std::string& uri) {
  const Owned<PQconninfoOption, &PQconninfoFree> parsed(PQconninfoParse(uri.c_str(), nullptr));
  const size_t scheme = uri.find("://");
  const size_t at = uri.rfind('@');
  const bool ambiguous = scheme != std::string::npos && at != std::string::npos &&
                         at != uri.find_first_of("@/?", scheme + 3);
  if (parsed && !ambiguous) return absl::OkStatus();
  return Invalid(
      "the PostgreSQL URI is malformed: write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with "
      "only libpq's parameters, and percent-encode any @, /, ? or % in a value");
}

absl::StatusCode CodeOf(std::string_view sqlstate) {
  using enum absl::StatusCode;
  constexpr std::pair<std::string_view, absl::StatusCode> kByPrefix[] = {
      {"08", kUnavailable},            // The connection.
      {"25006", kUnavailable},         // The server is read-only.
      {"40", kUnavailable},            // A deadlock.
      {"42501", kFailedPrecondition},  // A privilege is missing.
      {"53", kResourceExhausted},      // The disk or the memory.
      {"54", kResourceExhausted},      // A value is too large.
      {"55P03", kDeadlineExceeded},    // lock_timeout.
      {"57", kUnavailable},            // Cancelled or shut down.
      {"58", kUnavailable},            // I/O.
      {"XX001", kDataLoss},            // A table.
      {"XX002", kDataLoss},            // An index.
  };
  for (const auto& [prefix, code] : kByPrefix) {
    if (sqlstate.starts_with(prefix)) return code;
  }
  return kInternal;
}

}  // namespace

Connection::Connection(pg_conn* raw)
    : raw_(raw),
      connection_(std::make_unique<pqxx::connection>(pqxx::connection::seize_raw_connection(raw))) {
  PQsetErrorVerbosity(raw_, PQERRORS_TERSE);  // An error's details would quote records.
}

Connection::~Connection() = default;

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::string& uri) {
  ABSL_RETURN_IF_ERROR(CheckUri(uri));
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : kUriDefaults) {
    keys.push_back(key);
    values.push_back(value);
  }
  // Last, so that what it holds wins.
  keys.insert(keys.end(), {"dbname", nullptr});
  values.insert(values.end(), {uri.c_str(), nullptr});
  std::unique_ptr<Connection> db(
      new Connection(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1)));
  if (db->lost()) return db->Failure("", PQerrorMessage(db->raw_));
  ABSL_RETURN_IF_ERROR(db->Run(kSessionSettings));
  return db;
}

absl::StatusOr<std::optional<int64_t>> Connection::Execute(
    const std::string& sql, std::initializer_list<Parameter> parameters) {
  pqxx::params bound;
  for (const Parameter& parameter : parameters) {
    if (const auto* bytes = std::get_if<std::string_view>(&parameter)) {
      // libpq takes a null pointer for NULL, and an empty view may hold one.
      bound.append(pqxx::binary_cast(bytes->empty() ? "" : bytes->data(), bytes->size()));
    } else {
      bound.append(std::get<int64_t>(parameter));
    }
  }
  std::optional<int64_t> first;
  ABSL_RETURN_IF_ERROR(Catching([&] {
    pqxx::nontransaction direct(*connection_);
    const pqxx::result result = bound.size() == 0 ? direct.exec(sql) : direct.exec(sql, bound);
    // A function that returns void gives an empty field.
    if (!result.empty() && result[0][0].size() > 0) first = result[0][0].as<int64_t>();
  }));
  return first;
}

absl::Status Connection::CopyOut(std::string_view select,
                                 absl::FunctionRef<void(const Row&)> on_row) {
  ABSL_RETURN_IF_ERROR(StartCopy(absl::StrCat("COPY (", select, ") TO STDOUT (FORMAT binary)")));
  Row row;
  char* message = nullptr;
  for (int size; (size = PQgetCopyData(raw_, &message, /*async=*/0)) > 0;) {
    const Owned<char, &PQfreemem> owned(message);
    if (row.Parse({message, static_cast<size_t>(size)})) on_row(row);
  }
  return FinishCopy();
}

absl::Status Connection::CopyIn(std::string_view table, const Rows& rows) {
  if (rows.empty()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(StartCopy(absl::StrCat("COPY ", table, " FROM STDIN (FORMAT binary)")));
  bool sent = true;
  for (size_t at = 0; sent && at < rows.bytes().size(); at += kCopyMessageBytes) {
    const std::string_view part = rows.bytes().substr(at, kCopyMessageBytes);
    sent = PQputCopyData(raw_, part.data(), part.size()) == 1;
  }
  PQputCopyEnd(raw_, sent ? nullptr : "the rows could not be sent");
  return FinishCopy();
}

absl::Status Connection::StartCopy(const std::string& sql) {
  const OwnedResult result(PQexec(raw_, sql.c_str()));
  const ExecStatusType state = PQresultStatus(result.get());
  if (state == PGRES_COPY_IN || state == PGRES_COPY_OUT) return absl::OkStatus();
  return Failure(absl::NullSafeStringView(PQresultErrorField(result.get(), PG_DIAG_SQLSTATE)),
                 PQerrorMessage(raw_));
}

absl::Status Connection::FinishCopy() {
  const OwnedResult result(PQgetResult(raw_));
  const OwnedResult none(PQgetResult(raw_));  // Reads on to where the next statement may start.
  if (PQresultStatus(result.get()) == PGRES_COMMAND_OK) return absl::OkStatus();
  return Failure(absl::NullSafeStringView(PQresultErrorField(result.get(), PG_DIAG_SQLSTATE)),
                 PQerrorMessage(raw_));
}

absl::Status Connection::Listen(std::string_view channel,
                                std::function<void(std::string_view)> on_payload) {
  return Catching([&] {
    connection_->listen(channel, [on_payload](pqxx::notification notification) {
      on_payload(notification.payload);
    });
  });
}

absl::Status Connection::AwaitNotifications(absl::Duration timeout) {
  // libpqxx waits in whole milliseconds, and rounds down.
  const timeval time = absl::ToTimeval(absl::Ceil(
      std::clamp(timeout, absl::ZeroDuration(), absl::Minutes(1)), absl::Milliseconds(1)));
  return Catching([&] { connection_->await_notification(time.tv_sec, time.tv_usec); });
}

bool Connection::reusable() const { return PQtransactionStatus(raw_) == PQTRANS_IDLE; }

bool Connection::lost() const { return PQstatus(raw_) != CONNECTION_OK; }

absl::Status Connection::Catching(absl::FunctionRef<void()> call) {
  try {
    call();
    return absl::OkStatus();
  } catch (const pqxx::sql_error& error) {
    return Failure(error.sqlstate(), error.what());
  } catch (const pqxx::broken_connection& error) {
    return Failure("08", error.what());
  } catch (const std::exception& error) {
    return Failure("", error.what());
  }
}

absl::Status Connection::Failure(std::string_view sqlstate, std::string_view message) const {
  std::string line = absl::StrReplaceAll(absl::StripAsciiWhitespace(message),
                                         {{"\n\t", ". "}, {"\n", "; "}, {"ERROR: ", ""}});
  absl::RemoveExtraAsciiWhitespace(&line);
  return {lost() ? absl::StatusCode::kUnavailable : CodeOf(sqlstate),
          absl::StrCat("PostgreSQL: ", line)};
}

}  // namespace isotrope::postgres
