#include "server/console_files.h"

namespace isotrope {

std::optional<ConsoleFile> FindConsoleFile(std::string_view path) {
  if (path != "/") return std::nullopt;
  return ConsoleFile{"text/html; charset=utf-8",
                     "<!doctype html><title>Isotrope</title><a href=openapi.json>The API</a>"};
}

}  // namespace isotrope
