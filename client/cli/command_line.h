#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "CLI/App.hpp"
#include "client/cli/session.h"

namespace isotrope::cli {

// The program's commands and shared options. A command is a struct that declares its arguments and
// then runs:
//
//   struct Count {
//     explicit Count(CLI::App& app);
//     absl::Status Run(Session& session);
//   };
class CommandLine {
 public:
  CommandLine();

  // Lists the commands added next under this heading of --help.
  void StartGroup(std::string heading) { group_ = std::move(heading); }

  // Each example is what follows the command's name.
  template <class Command>
  void Add(const std::string& name, const std::string& summary,
           const std::vector<std::string>& examples) {
    CLI::App& app = AddSubcommand(name, summary, examples);
    app.callback([this, command = std::make_shared<Command>(app)] {
      chosen_ = [command](Session& session) { return command->Run(session); };
    });
  }

  // Runs the command that the arguments name, and returns the exit status.
  int Run(int argc, char** argv);

 private:
  CLI::App& AddSubcommand(const std::string& name, const std::string& summary,
                          const std::vector<std::string>& examples);
  void AddSharedOptions(CLI::App& app);

  CLI::App app_;
  std::string group_;
  ClientOptions client_options_;
  bool json_ = false;
  std::function<absl::Status(Session&)> chosen_;
};

}  // namespace isotrope::cli
