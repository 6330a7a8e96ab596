// The server's log: one JSON object on each line of standard error.
#pragma once

#include <string>
#include <string_view>

namespace isotrope {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

// Until this is called nothing is logged. It also takes over what the engine and gRPC log.
void StartLogging(LogLevel least);
bool IsLogged(LogLevel level);

// Written when it is destroyed: LogLine(LogLevel::kInfo, "started").Text("address", address);
class LogLine {
 public:
  LogLine(LogLevel level, std::string_view event);
  LogLine(const LogLine&) = delete;
  LogLine& operator=(const LogLine&) = delete;
  ~LogLine();

  // Left out if empty.
  LogLine& Text(std::string_view name, std::string_view text);
  LogLine& Json(std::string_view name, std::string_view json);

 private:
  const LogLevel level_;
  std::string line_;
};

}  // namespace isotrope
