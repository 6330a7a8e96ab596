#include "server/call_log.h"

#include <algorithm>
#include <vector>

#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "lib/api/checks.h"
#include "server/log.h"

namespace isotrope {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int kLinesPerSecond = 50;

// What decides a request's cost, with none of its content: how long its lists are, its counts such
// as k, and which other fields it sets.
std::string ShapeOf(const Message& request) {
  const auto& fields = *request.GetReflection();
  std::vector<const FieldDescriptor*> present;
  fields.ListFields(request, &present);
  const auto describe = [&](std::string* out, const FieldDescriptor* field) {
    absl::StrAppend(out, "\"", field->name(), "\":");
    if (field->is_repeated()) return absl::StrAppend(out, fields.FieldSize(request, field));
    if (field->cpp_type() != FieldDescriptor::CPPTYPE_UINT32) return absl::StrAppend(out, "true");
    absl::StrAppend(out, fields.GetUInt32(request, field));
  };
  std::erase_if(present, [](const auto* field) { return field->name() == "collection"; });
  return absl::StrCat("{", absl::StrJoin(present, ",", describe), "}");
}

std::string CollectionOf(const Message& request) {
  const FieldDescriptor* field = request.GetDescriptor()->FindFieldByName("collection");
  std::string name = field == nullptr ? "" : request.GetReflection()->GetString(request, field);
  return api::CheckName("collection", name).ok() ? name : "";
}

std::string Milliseconds(absl::Duration time) {
  return absl::StrFormat("%.3f", absl::ToDoubleMilliseconds(time));
}

}  // namespace

std::string RequestId(std::string_view given) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (!given.empty() && given.size() <= 64 && std::ranges::all_of(given, plain)) {
    return std::string(given);
  }
  thread_local absl::InsecureBitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16));
}

void CallLog::Add(const CallRecord& call, const absl::Status& status) {
  const bool ours = absl::IsInternal(status) || absl::IsDataLoss(status) || absl::IsUnknown(status);
  const bool slow = call.took >= slow_ && call.method.lane() != v1::LANE_PATIENT;
  // A backup is one start and thousands of reads.
  const bool change =
      status.ok() && call.method.role() == v1::ROLE_ADMIN && call.method.name() != "ReadBackup";
  const LogLevel level = ours                     ? LogLevel::kError
                         : slow                   ? LogLevel::kWarning
                         : change || !status.ok() ? LogLevel::kInfo
                                                  : LogLevel::kDebug;
  if (!IsLogged(level) || !(change || IsLogged(LogLevel::kDebug) || HasRoom())) return;

  LogLine line(level, slow ? "slow_call" : "call");
  line.Text("request_id", call.request_id)
      .Text("method", call.method.name())
      .Text("transport", call.transport)
      .Text("key", call.key)
      .Text("code", absl::StatusCodeToString(status.code()))
      .Json("ms", Milliseconds(call.took))
      .Json("queued_ms", Milliseconds(call.waited));
  if (call.request != nullptr) {
    line.Text("collection", CollectionOf(*call.request)).Json("shape", ShapeOf(*call.request));
  }
  // Other messages may quote what the client sent.
  if (ours || absl::IsUnavailable(status) || absl::IsResourceExhausted(status)) {
    line.Text("message", status.message());
  }
}

bool CallLog::HasRoom() {
  const int64_t now = absl::ToUnixSeconds(absl::Now());
  if (second_.exchange(now) != now) lines_ = 0;
  return lines_++ < kLinesPerSecond;
}

}  // namespace isotrope
