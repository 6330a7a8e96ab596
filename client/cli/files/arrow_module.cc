#include "client/cli/files/arrow_module.h"

#include <dlfcn.h>

#include <filesystem>

#include "lib/base/errors.h"

namespace isotrope::cli {

absl::StatusOr<const ArrowModule*> LoadArrowModule() {
  std::error_code ignored;  // dlopen then names the path that it missed.
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  const std::filesystem::path path = program.parent_path() / "../lib/libisotrope_arrow.so";
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  const void* module = library == nullptr ? nullptr : dlsym(library, "isotrope_arrow_module");
  if (module == nullptr) return Unmet("Parquet and Arrow files need ", dlerror());
  return static_cast<const ArrowModule*>(module);
}

}  // namespace isotrope::cli
