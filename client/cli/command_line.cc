#include "client/cli/command_line.h"

#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace isotrope::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

constexpr const char* kTour = R"(A first tour:
  isotrope load docs vectors.npy
  isotrope diagnose docs
  isotrope fit docs zca
  isotrope promote docs 2
  isotrope threshold docs --z 4
  isotrope search docs --queries queries.npy --min-z 4

`isotrope COMMAND --help` gives a command's options, with examples.
)";

// Shows an option's placeholder alone, without CLI11's list of its checks and exclusions.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(30);
    right_column_width(68);
    enable_footer_formatting(false);
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_expected_max() == 0
               ? ""
               : " " + option->get_type_name();
  }
};

int Fail(std::string_view cause, int exit_status) {
  std::cerr << "isotrope: " << Printable(cause) << '\n';
  return exit_status;
}

}  // namespace

CommandLine::CommandLine() : app_("Vector search with scores that mean something.", "isotrope") {
  app_.formatter(std::make_shared<HelpFormatter>());
  app_.require_subcommand(0, 1);
  app_.set_help_flag("-h,--help", "Show this help");
  app_.set_version_flag("--version", "isotrope " ISOTROPE_VERSION, "Show the program's version");
  app_.footer(kTour);
  AddSharedOptions(app_);
}

// Each command has its own copy of these, because letting unknown options fall through to the
// program would turn a misplaced `--version 2` into a request for the program's version.
void CommandLine::AddSharedOptions(CLI::App& app) {
  const std::string group = "SHARED OPTIONS";
  app.add_flag("--json", json_, "Print JSON Lines")->group(group);
  app.add_option("--server", client_options_.server,
                 "By default $ISOTROPE_SERVER, or else 127.0.0.1:50051")
      ->type_name("HOST:PORT")
      ->group(group);
  app.add_option_function<double>(
         "--timeout", [this](double seconds) { client_options_.timeout = absl::Seconds(seconds); },
         "The deadline of each request; 300 by default")
      ->check(CLI::Range(0.001, 1e6).description(""))
      ->type_name("SECONDS")
      ->group(group);

  // Only the program's own help lists these. The API key has no flag, which `ps` would show.
  const std::string security = &app == &app_ ? "SECURITY (a key goes in $ISOTROPE_API_KEY)" : "";
  const auto add_file = [&](const char* flag, std::string& path, const char* meaning) {
    app.add_option(flag, path, meaning)->type_name("FILE")->group(security);
  };
  app.add_flag("--tls", client_options_.tls, "Use TLS with the system's roots; $ISOTROPE_TLS=1")
      ->group(security);
  add_file("--ca-file", client_options_.ca_file, "Use TLS with these roots; $ISOTROPE_CA_FILE");
  add_file("--cert-file", client_options_.cert_file, "For mutual TLS; $ISOTROPE_CERT_FILE");
  add_file("--key-file", client_options_.key_file, "That certificate's key; $ISOTROPE_KEY_FILE");
  app.add_flag("--allow-plaintext-key", client_options_.allow_plaintext_key,
               "Send the API key beyond loopback without TLS")
      ->group(security);
}

CLI::App& CommandLine::AddSubcommand(const std::string& name, const std::string& summary,
                                     const std::vector<std::string>& examples) {
  std::string footer = "EXAMPLES:\n";
  for (const std::string& example : examples) {
    absl::StrAppend(&footer, "  isotrope ", name, " ", example, "\n");
  }
  return *app_.add_subcommand(name, summary)->group(group_)->footer(footer);
}

int CommandLine::Run(int argc, char** argv) {
  for (CLI::App* command : app_.get_subcommands(nullptr)) AddSharedOptions(*command);
  try {
    if (argc == 1) throw CLI::CallForHelp();
    app_.parse(argc, argv);
    if (!chosen_) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request_for_help) {
    return app_.exit(request_for_help);
  } catch (const CLI::ParseError& error) {
    const auto commands = app_.get_subcommands();
    const std::string command = commands.empty() ? "" : commands.front()->get_name() + " ";
    std::string cause(absl::StripPrefix(error.what(), "isotrope: "));
    if (const auto words = app_.remaining();
        commands.empty() && !words.empty() && !words.front().starts_with('-')) {
      cause = absl::StrCat("no command \"", words.front(), "\"");
    }
    return Fail(absl::StrCat(cause, " (see `isotrope ", command, "--help`)"), kBadUsage);
  }

  Session session{.client = Client(client_options_), .json = json_};
  const absl::Status status = chosen_(session);
  return status.ok() ? 0 : Fail(status.message(), kFailed);
}

}  // namespace isotrope::cli
