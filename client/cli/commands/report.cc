#include "client/cli/commands/commands.h"

namespace isotrope::cli {

void AddReportCommand(CommandLine&) {}

}  // namespace isotrope::cli
