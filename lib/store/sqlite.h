// SQLite's C interface with ownership and statuses.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct sqlite3;
struct sqlite3_file;
struct sqlite3_stmt;

namespace isotrope::sqlite {

// Bound as a BLOB, or as NULL if absent. A plain string is bound as TEXT.
struct Blob {
  std::optional<std::string_view> bytes;
};

// The current row of a query. What it returns is valid until the next row.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Integer(int column) const;
  std::string_view Bytes(int column) const;
  bool IsNull(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// One connection, for one thread at a time. Its SQL has Crc32c() of checksum.h as crc32c(...).
class Connection {
 public:
  static absl::StatusOr<Connection> Open(const std::filesystem::path& file);

  // Runs statements that take no parameters.
  absl::Status RunScript(const char* sql);

  // Runs one statement, and gives each row to `on_row` until that returns false.
  // `sql` must be a literal: its prepared form is kept under its address.
  absl::Status Query(const char* sql, absl::FunctionRef<bool(const Row&)> on_row,
                     const auto&... parameters) {
    const absl::StatusOr<sqlite3_stmt*> statement = Prepare(sql);
    if (!statement.ok()) return statement.status();
    [[maybe_unused]] int index = 0;
    (Bind(*statement, ++index, parameters), ...);
    return Step(*statement, on_row);
  }

  absl::Status Run(const char* sql, const auto&... parameters) {
    return Query(sql, [](const Row&) { return true; }, parameters...);
  }

  // The first column of the last row, if there is a row.
  absl::StatusOr<std::optional<int64_t>> Integer(const char* sql, const auto&... parameters) {
    std::optional<int64_t> value;
    const auto keep = [&](const Row& row) { return (value = row.Integer(0)).has_value(); };
    if (absl::Status status = Query(sql, keep, parameters...); !status.ok()) return status;
    return value;
  }

  // Commits if `body` succeeds, and rolls back otherwise.
  absl::Status Transaction(absl::FunctionRef<absl::Status()> body);

  // Runs `body` against one moment of the database.
  absl::Status Reading(absl::FunctionRef<absl::Status()> body);

  // The database file itself, beneath the page cache.
  sqlite3_file* file() const;
  absl::Status ToStatus(int code) const;

 private:
  struct Closer {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Connection() = default;

  static void Bind(sqlite3_stmt* statement, int index, int64_t value);
  static void Bind(sqlite3_stmt* statement, int index, std::string_view text);
  static void Bind(sqlite3_stmt* statement, int index, Blob blob);
  absl::StatusOr<sqlite3_stmt*> Prepare(const char* sql);
  absl::Status Step(sqlite3_stmt* statement, absl::FunctionRef<bool(const Row&)> on_row);

  std::unique_ptr<sqlite3, Closer> database_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace isotrope::sqlite
