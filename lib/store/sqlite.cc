#include "lib/store/sqlite.h"

#include <sqlite3.h>

#include <span>
#include <system_error>

#include "lib/base/errors.h"
#include "lib/store/checksum.h"

namespace isotrope::sqlite {
namespace {

constexpr int kBusyTimeoutMs = 10'000;

// SQLite takes a null pointer for NULL, and an empty view may hold one.
const char* NotNull(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

void Crc32cInSql(sqlite3_context* context, int count, sqlite3_value** values) {
  uint32_t crc = 0;
  for (sqlite3_value* value : std::span(values, count)) {
    const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
    crc = Crc32c({std::string_view(bytes, sqlite3_value_bytes(value))}, crc);
  }
  sqlite3_result_int64(context, crc);
}

}  // namespace

int64_t Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Row::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

bool Row::IsNull(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

void Connection::Closer::operator()(sqlite3* database) const { sqlite3_close_v2(database); }

void Connection::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

absl::StatusOr<Connection> Connection::Open(const std::filesystem::path& file) {
  sqlite3* database = nullptr;
  const int code =
      sqlite3_open_v2(file.c_str(), &database,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  Connection connection;
  connection.database_.reset(database);
  ABSL_RETURN_IF_ERROR(connection.ToStatus(code));
  sqlite3_busy_timeout(database, kBusyTimeoutMs);
  ABSL_RETURN_IF_ERROR(connection.ToStatus(sqlite3_create_function(
      database, "crc32c", -1, SQLITE_UTF8, nullptr, Crc32cInSql, nullptr, nullptr)));
  return connection;
}

absl::Status Connection::RunScript(const char* sql) {
  return ToStatus(sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr));
}

absl::Status Connection::Transaction(absl::FunctionRef<absl::Status()> body) {
  ABSL_RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
  absl::Status status = body();
  if (status.ok()) status = Run("COMMIT");
  // Some errors roll back by themselves, and then this fails harmlessly.
  if (!status.ok()) Run("ROLLBACK").IgnoreError();
  return status;
}

absl::Status Connection::Reading(absl::FunctionRef<absl::Status()> body) {
  ABSL_RETURN_IF_ERROR(Run("BEGIN"));
  absl::Status status = body();
  Run("ROLLBACK").IgnoreError();  // COMMIT would fail if `body` had stepped over a damaged page.
  return status;
}

sqlite3_file* Connection::file() const {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&file));
  return file;
}

void Connection::Bind(sqlite3_stmt* statement, int index, int64_t value) {
  sqlite3_bind_int64(statement, index, value);
}

void Connection::Bind(sqlite3_stmt* statement, int index, std::string_view text) {
  sqlite3_bind_text64(statement, index, NotNull(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

void Connection::Bind(sqlite3_stmt* statement, int index, Blob blob) {
  if (blob.bytes) {
    sqlite3_bind_blob64(statement, index, NotNull(*blob.bytes), blob.bytes->size(), SQLITE_STATIC);
  } else {
    sqlite3_bind_null(statement, index);
  }
}

absl::StatusOr<sqlite3_stmt*> Connection::Prepare(const char* sql) {
  auto& kept = statements_[sql];
  if (kept == nullptr) {
    sqlite3_stmt* statement = nullptr;
    ABSL_RETURN_IF_ERROR(ToStatus(sqlite3_prepare_v3(
        database_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr)));
    kept.reset(statement);
  }
  return kept.get();
}

absl::Status Connection::Step(sqlite3_stmt* statement, absl::FunctionRef<bool(const Row&)> on_row) {
  int code = sqlite3_step(statement);
  while (code == SQLITE_ROW && on_row(Row(statement))) code = sqlite3_step(statement);
  absl::Status status = ToStatus(code);
  sqlite3_reset(statement);
  return status;
}

absl::Status Connection::ToStatus(int code) const {
  const auto with = [this](absl::StatusCode kind) {
    return absl::Status(kind, absl::StrCat("storage: ", sqlite3_errmsg(database_.get())));
  };
  switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
      return absl::OkStatus();
    case SQLITE_FULL:
    case SQLITE_NOMEM:
    case SQLITE_TOOBIG:
      return with(absl::StatusCode::kResourceExhausted);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return with(absl::StatusCode::kDataLoss);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      if (const int cause = sqlite3_system_errno(database_.get()); cause != 0) {
        return absl::UnavailableError(absl::StrCat("storage: ", sqlite3_errstr(code), ": ",
                                                   std::system_category().message(cause)));
      }
      [[fallthrough]];
    case SQLITE_BUSY:
    case SQLITE_READONLY:
      return with(absl::StatusCode::kUnavailable);
    default:
      return with(absl::StatusCode::kInternal);
  }
}

}  // namespace isotrope::sqlite
