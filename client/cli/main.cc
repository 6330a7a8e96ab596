#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "client/cli/commands/commands.h"

int main(int argc, char** argv) {
  // A failure is one line on standard error, so gRPC must not add its own.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);

  isotrope::cli::CommandLine commands;
  commands.StartGroup("COLLECTIONS");
  AddLoadCommand(commands);
  AddExportCommand(commands);
  AddCollectionCommands(commands);
  AddAliasCommands(commands);
  AddBackupCommand(commands);
  AddDamageCommands(commands);
  commands.StartGroup("RECORDS");
  AddSearchCommand(commands);
  AddRecordCommands(commands);
  AddChangeCommands(commands);
  AddDuplicatesCommand(commands);
  commands.StartGroup("STATISTICS");
  AddStatisticsCommands(commands);
  AddThresholdCommand(commands);
  AddReferenceCommands(commands);
  AddDriftCommands(commands);
  AddReportCommand(commands);
  commands.StartGroup("VERSIONS");
  AddFitCommands(commands);
  AddLabelCommands(commands);
  AddVersionCommands(commands);
  commands.StartGroup("EVALUATION");
  AddEvaluationCommands(commands);
  AddSetCommands(commands);
  AddCalibrationCommands(commands);
  AddProbabilityCommands(commands);
  commands.StartGroup("EXPERIMENTS");
  AddExperimentCommands(commands);
  commands.StartGroup("JOBS");
  AddJobCommands(commands);
  return commands.Run(argc, argv);
}
