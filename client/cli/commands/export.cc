#include "client/cli/commands/commands.h"

namespace isotrope::cli {

void AddExportCommand(CommandLine&) {}

}  // namespace isotrope::cli
