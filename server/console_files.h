// The web console's files, which server/console builds into the program.
#pragma once

#include <optional>
#include <string_view>

namespace isotrope {

// Both views live as long as the program.
struct ConsoleFile {
  std::string_view content_type;
  std::string_view bytes;
};

// `path` is a URL's, with its leading slash; "/" is the page. Thread-safe.
std::optional<ConsoleFile> FindConsoleFile(std::string_view path);

}  // namespace isotrope
