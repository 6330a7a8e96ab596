#include "client/cli/commands/commands.h"

namespace isotrope::cli {

void AddDriftCommands(CommandLine&) {}

}  // namespace isotrope::cli
