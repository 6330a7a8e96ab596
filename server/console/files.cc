#include "server/console/embedded.h"
#include "server/console_files.h"

namespace isotrope {
namespace {

std::string_view ContentTypeOf(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

}  // namespace

std::optional<ConsoleFile> FindConsoleFile(std::string_view path) {
  if (!path.starts_with('/')) return std::nullopt;
  const auto file = EmbeddedFiles().find(path == "/" ? "index.html" : path.substr(1));
  if (file == EmbeddedFiles().end()) return std::nullopt;
  return ConsoleFile{ContentTypeOf(file->first), file->second};
}

}  // namespace isotrope
