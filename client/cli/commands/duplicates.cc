#include "client/cli/commands/commands.h"

namespace isotrope::cli {

void AddDuplicatesCommand(CommandLine&) {}

}  // namespace isotrope::cli
