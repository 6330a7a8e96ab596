#include "server/settings.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <sstream>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/base/errors.h"

namespace isotrope {
namespace {

constexpr size_t kLeastMemory = 64 << 20;

// The one definition of each setting.
void Define(CLI::App& app, Settings& settings) {
  ServerOptions& server = settings.server;
  const auto add = [&](const char* flag, const char* type, auto& value, const char* meaning) {
    return app.add_option(flag, value, meaning)->type_name(type)->capture_default_str();
  };
  add("--data", "DIR", server.data, "Where collections are stored; created if missing");
  add("--listen", "HOST:PORT", server.listen, "The gRPC address; port 0 takes any free one");
  add("--http", "HOST:PORT", server.http, "Also serve HTTP/JSON, the console and metrics here");
  add("--http-names", "NAME,...", server.http_names, "More host names that HTTP clients may use")
      ->delimiter(',')
      ->default_str("");

  auto* store = add("--store", "URI", server.store,
                    "Be a node on this PostgreSQL, and keep only caches in --data");
  add("--shard", "I/N", server.shard, "Which of N shards this node holds, from 0")->needs(store);
  add("--peers", "ADDRESS,...", server.peers,
      "Each shard's HOST:PORT in order: a name for all its replicas, or addresses joined by +")
      ->delimiter(',')
      ->default_str("")
      ->needs(store);
  add("--log-seconds", "S", server.log_seconds, "How far a node may lag before it must reload")
      ->check(CLI::Range(1., 1e7))
      ->needs(store);

  add("--keys", "FILE", server.keys, "Require one of these API keys; see add-key");
  auto* cert = add("--tls-cert", "FILE", server.tls.cert, "Serve TLS on both ports, as this");
  add("--tls-key", "FILE", server.tls.key, "The certificate's private key")->needs(cert);
  cert->needs("--tls-key");
  add("--tls-client-ca", "FILE", server.tls.client_ca, "Require client certificates that it signed")
      ->needs(cert);
  add("--tls-peer-ca", "FILE", server.tls.peer_ca, "What signed the other nodes' certificates")
      ->needs(cert);
  app.add_flag("--insecure", server.insecure, "Listen beyond loopback even without keys and TLS");

  add("--threads", "N", server.threads, "Computing threads; 0 is one for each usable core")
      ->check(CLI::Range(0, 1024));
  add("--shards", "N", server.shards, "Shards for each collection, all in this process")
      ->check(CLI::Range(1, 64))
      ->excludes(store);
  add("--memory", "SIZE", server.memory, "The budget, such as 8GiB; 0 is 80% of the usable memory")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check([](const std::string& bytes) {
        const bool sane = bytes == "0" || std::stoull(bytes) >= kLeastMemory;
        return sane ? "" : "must be at least 64MiB; is the unit missing?";
      });
  app.add_option("--vector-memory", server.vector_memory,
                 "Vectors beyond this are mapped from files; by default half of the budget")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->type_name("SIZE");
  add("--queue", "N", server.queue, "Calls that may wait in each lane before more are refused")
      ->check(CLI::Range(0, 1'000'000));
  add("--drain-seconds", "S", server.drain_seconds, "How long calls may go on after SIGTERM")
      ->check(CLI::Range(0., 3600.));

  add("--slow-query-ms", "MS", server.slow_query_ms, "Log searches and writes that take this long")
      ->check(CLI::Range(0., 1e9));
  static const std::map<std::string, LogLevel> kLevels = {{"debug", LogLevel::kDebug},
                                                          {"info", LogLevel::kInfo},
                                                          {"warning", LogLevel::kWarning},
                                                          {"error", LogLevel::kError}};
  app.add_option_function<std::string>(
         "--log-level", [&](const std::string& name) { settings.log_level = kLevels.at(name); },
         "The least that is logged")
      ->check(CLI::IsMember(kLevels))
      ->type_name("LEVEL")
      ->default_str("info");
  // Only a flag, since a second start with it would be refused.
  add("--restore", "FILE", server.restore, "First fill the empty store from this backup")
      ->configurable(false);
  app.set_config("--config", "", "A TOML file of these settings, such as: threads = 4")
      ->type_name("FILE");
}

CLI::App& DefineAddKey(CLI::App& app, NewKey& key) {
  CLI::App& command =
      *app.add_subcommand("add-key", "Add a new key to the --keys file, and print it");
  command.fallthrough();
  command.add_option("name", key.name, "What logs and histories call it")->required();
  command.add_option("--role", key.role, "What it may do")
      ->check(CLI::IsMember({"read", "write", "admin"}))
      ->required();
  command.add_option("--collections", key.collections, "Limit it to these collections and aliases")
      ->delimiter(',')
      ->allow_extra_args(false);
  return command;
}

// An unset shell variable must not turn a guard off, or a node into a server of its own, so these
// may not be empty.
constexpr std::array<std::string_view, 5> kGuards = {"--keys", "--tls-cert", "--tls-client-ca",
                                                     "--config", "--store"};

std::string NamesNothing(std::string_view setting, std::string_view flag) {
  return absl::StrCat(setting, " names no ", flag == "--store" ? "database" : "file");
}

// Variables become flags. CLI11's own support ranks them below the file, and skips bad values.
std::vector<std::string> WithEnvironment(const CLI::App& app, std::vector<std::string> arguments) {
  for (const CLI::Option* option : app.get_options()) {
    const std::string flag = "--" + option->get_single_name();
    const std::string variable = absl::AsciiStrToUpper(
        absl::StrReplaceAll("isotrope_" + option->get_single_name(), {{"-", "_"}}));
    const char* value = std::getenv(variable.c_str());
    const auto sets = [&](const std::string& given) {
      return given == flag || given.starts_with(flag + "=");
    };
    const bool setting = option->get_configurable() || option == app.get_config_ptr();
    if (!setting || value == nullptr || std::ranges::any_of(arguments, sets)) continue;
    if (*value != '\0') {
      arguments.insert(arguments.begin(), absl::StrCat(flag, "=", value));
    } else if (std::ranges::count(kGuards, flag) > 0) {
      throw CLI::ValidationError(NamesNothing(variable, flag));
    }
  }
  return arguments;
}

// Editors on Windows save a byte order mark.
class ConfigFile final : public CLI::ConfigTOML {
  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    const std::string text = (std::ostringstream() << file.rdbuf()).str();
    std::istringstream clean(std::string(absl::StripPrefix(text, "\xef\xbb\xbf")));
    return CLI::ConfigTOML::from_config(clean);
  }
};

}  // namespace

absl::StatusOr<Settings> Settings::Read(int argc, char** argv) {
  Settings settings;
  NewKey key;
  CLI::App app("Serves Isotrope's API. Stop it with Ctrl-C or SIGTERM.", "isotrope-server");
  app.footer("Each setting is also a variable, such as ISOTROPE_TLS_CERT for --tls-cert.");
  app.set_version_flag("--version", ISOTROPE_VERSION);
  // A misspelt "keys" must not start a server without any.
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.config_formatter(std::make_shared<ConfigFile>());
  Define(app, settings);
  const CLI::App& add_key = DefineAddKey(app, key);
  try {
    std::vector<std::string> arguments = WithEnvironment(app, {argv + 1, argv + argc});
    std::ranges::reverse(arguments);  // As CLI11 takes them.
    app.parse(arguments);
  } catch (const CLI::Success& asked) {
    std::ostringstream help;
    app.exit(asked, help);
    settings.help = help.str();
    return settings;
  } catch (const CLI::ParseError& error) {
    return Invalid(absl::StrReplaceAll(
        error.what(), {{"INI was not able to parse", "--config has an unknown setting:"}}));
  }
  for (const std::string_view guard : kGuards) {
    const std::string flag(guard);
    if (app.count(flag) > 0 && app[flag]->as<std::string>().empty()) {
      return Invalid(NamesNothing(flag, flag));
    }
  }
  if (add_key.parsed()) {
    if (settings.server.keys.empty()) return Invalid("add-key needs --keys FILE");
    settings.new_key = key;
  }
  return settings;
}

}  // namespace isotrope
