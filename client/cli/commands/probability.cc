#include "client/cli/commands/commands.h"

namespace isotrope::cli {

void AddProbabilityCommands(CommandLine&) {}

}  // namespace isotrope::cli
