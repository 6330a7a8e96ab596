#include "server/log.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <optional>

#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "server/http/json.h"

namespace isotrope {
namespace {

constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};

std::atomic<std::optional<LogLevel>> least_level;

class JsonSink final : public absl::LogSink {
  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() < absl::LogSeverity::kWarning) return;
    const bool warning = entry.log_severity() == absl::LogSeverity::kWarning;
    LogLine(warning ? LogLevel::kWarning : LogLevel::kError, "message")
        .Text("source", entry.source_basename())
        .Text("message", entry.text_message());
  }
};

}  // namespace

void StartLogging(LogLevel least) {
  least_level = least;
  absl::AddLogSink(new JsonSink);  // Threads may log until the very end.
}

bool IsLogged(LogLevel level) {
  const std::optional<LogLevel> least = least_level;
  return least && level >= *least;
}

LogLine::LogLine(LogLevel level, std::string_view event)
    : level_(level),
      line_(
          absl::FormatTime(R"({"time":"%Y-%m-%dT%H:%M:%E3SZ")", absl::Now(), absl::UTCTimeZone())) {
  Text("level", kLevelNames[static_cast<size_t>(level)]).Text("event", event);
}

LogLine::~LogLine() {
  line_ += "}\n";
  if (IsLogged(level_)) std::fputs(line_.c_str(), stderr);
}

LogLine& LogLine::Text(std::string_view name, std::string_view text) {
  if (!text.empty()) AppendJsonString(text, Json(name, "").line_);
  return *this;
}

LogLine& LogLine::Json(std::string_view name, std::string_view json) {
  absl::StrAppend(&line_, ",\"", name, "\":", json);
  return *this;
}

}  // namespace isotrope
