#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "google/protobuf/message.h"
#include "server/methods.h"

namespace isotrope {

// The id that a client gave its request, if that is short and plain, or else a new one.
std::string RequestId(std::string_view given);

// What is known of a call that has ended.
struct CallRecord {
  const Method& method;
  std::string_view transport;
  std::string_view request_id;
  std::string_view key;                                // Its name.
  const google::protobuf::Message* request = nullptr;  // Null if it was refused at the door.
  absl::Duration waited;
  absl::Duration took;  // With the wait.
};

// Logs failures, slow calls and admins' changes. Of a request's strings only the collection's name
// is ever logged. Thread-safe.
class CallLog {
 public:
  explicit CallLog(absl::Duration slow) : slow_(slow) {}

  void Add(const CallRecord& call, const absl::Status& status);

 private:
  // Keeps a flood of failures from becoming a flood of lines.
  bool HasRoom();

  const absl::Duration slow_;
  std::atomic<int64_t> second_ = 0;
  std::atomic<int> lines_ = 0;  // In that second.
};

}  // namespace isotrope
