#pragma once

#include <unistd.h>

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "lib/store/postgres_connection.h"

namespace isotrope {

// A database of its own, in a server that the first one starts and that ends with the process.
// The name of a test that uses it holds "Postgres", so that CTest runs them all in one process.
class ScratchDatabase {
 public:
  ScratchDatabase() {
    static const std::string first_uri = Control("uri");
    static int count = 0;
    const std::string suffix = absl::StrCat("_", ++count);
    CHECK_OK(Connect(first_uri)->Run("CREATE DATABASE postgres" + suffix));
    uri_ = first_uri + suffix;
  }

  const std::string& uri() const { return uri_; }

  // As its owner would, from outside the store. Returns the first number of the result, or 0.
  int64_t Sql(const std::string& sql) const {
    const auto result = Connect(uri_)->Integer(sql);
    CHECK_OK(result);
    return result->value_or(0);
  }

  // Runs a command of tests/postgres/cluster on the server, and returns what it printed.
  static std::string Control(std::string_view command, std::string_view arguments = "") {
    static const std::string directory = Script(absl::StrCat("create ", getpid()));
    return Script(absl::StrCat(command, " ", directory, " ", arguments));
  }

 private:
  static std::unique_ptr<postgres::Connection> Connect(const std::string& uri) {
    auto db = postgres::Connection::Open(uri);
    CHECK_OK(db);
    return *std::move(db);
  }

  static std::string Script(std::string_view arguments) {
    const std::string command = absl::StrCat(
        R"sh("$(dirname "$(realpath /proc/$PPID/exe)")"/)sh" ISOTROPE_POSTGRES_SCRIPT " ",
        arguments);
    FILE* pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
    CHECK(pipe != nullptr);
    std::string output;
    for (int byte; (byte = fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
    CHECK_EQ(pclose(pipe), 0) << command;
    return std::string(absl::StripAsciiWhitespace(output));
  }

  std::string uri_;
};

}  // namespace isotrope
