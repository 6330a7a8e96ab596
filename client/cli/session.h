#pragma once

#include <iostream>
#include <string_view>

#include "client/cli/output/json_line.h"
#include "client/cli/output/table.h"
#include "client/cli/output/text.h"
#include "client/cpp/client.h"

namespace isotrope::cli {

// What a command works with: a server to call, and a reader who wants text or JSON Lines.
struct Session {
  Client client;
  bool json = false;

  // Prints one result, in the form that the reader wants.
  absl::Status Print(const JsonLine& line, std::string_view text) const {
    if (json) return Write(line.ToString() + '\n');
    return Write(text);
  }

  // Prints a JSON line for each item, or else `table`, or else a sentence saying there are none.
  absl::Status PrintList(const auto& items, const auto& to_json, const Table& table,
                         std::string_view when_empty) const {
    if (!json) return Write(items.empty() ? Wrap(when_empty) : table.ToString());
    for (const auto& item : items) ABSL_RETURN_IF_ERROR(Print(to_json(item), ""));
    return absl::OkStatus();
  }

  // Flushes too, so that a full disk is an error rather than a short file.
  static absl::Status Write(std::string_view text) {
    if (std::cout << text << std::flush) return absl::OkStatus();
    return absl::ErrnoToStatus(errno, "standard output");
  }
};

// The JSON line of a message that needs no rearranging.
inline JsonLine AsIs(const google::protobuf::Message& message) { return JsonLine(message); }

}  // namespace isotrope::cli
