#include "client/cli/commands/commands.h"

namespace isotrope::cli {

void AddAliasCommands(CommandLine&) {}

}  // namespace isotrope::cli
