// Each file of commands adds its own.
#pragma once

#include "client/cli/command_line.h"

namespace isotrope::cli {

void AddAliasCommands(CommandLine& commands);
void AddBackupCommand(CommandLine& commands);
void AddCalibrationCommands(CommandLine& commands);
void AddChangeCommands(CommandLine& commands);
void AddCollectionCommands(CommandLine& commands);
void AddDamageCommands(CommandLine& commands);
void AddDriftCommands(CommandLine& commands);
void AddDuplicatesCommand(CommandLine& commands);
void AddEvaluationCommands(CommandLine& commands);
void AddExperimentCommands(CommandLine& commands);
void AddExportCommand(CommandLine& commands);
void AddFitCommands(CommandLine& commands);
void AddJobCommands(CommandLine& commands);
void AddLabelCommands(CommandLine& commands);
void AddLoadCommand(CommandLine& commands);
void AddProbabilityCommands(CommandLine& commands);
void AddRecordCommands(CommandLine& commands);
void AddReferenceCommands(CommandLine& commands);
void AddReportCommand(CommandLine& commands);
void AddSearchCommand(CommandLine& commands);
void AddSetCommands(CommandLine& commands);
void AddStatisticsCommands(CommandLine& commands);
void AddThresholdCommand(CommandLine& commands);
void AddVersionCommands(CommandLine& commands);

}  // namespace isotrope::cli
