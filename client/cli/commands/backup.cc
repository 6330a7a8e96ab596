#include "client/cli/commands/commands.h"

namespace isotrope::cli {

void AddBackupCommand(CommandLine&) {}

}  // namespace isotrope::cli
