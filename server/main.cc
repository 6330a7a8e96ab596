#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "server/server.h"

namespace {

constexpr std::chrono::seconds kLongestStop{8};

int Fail(std::string_view cause) {
  std::cerr << "isotrope-server: " << cause << '\n';
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  isotrope::ServerOptions options;
  CLI::App app("Serves Isotrope's gRPC API. Stop it with Ctrl-C or SIGTERM.", "isotrope-server");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", ISOTROPE_VERSION);
  app.add_option("--data", options.data, "Where collections are stored; created if missing")
      ->type_name("DIR");
  app.add_option("--listen", options.listen, "The gRPC address; port 0 takes any free one")
      ->type_name("HOST:PORT");
  app.add_option("--http", options.http, "Also serve HTTP/JSON, the console and metrics here")
      ->type_name("HOST:PORT");
  app.add_option("--http-names", options.http_names, "More host names that HTTP clients may use")
      ->delimiter(',');
  app.add_option("--threads", options.threads, "Computing threads; 0 is one for each core")
      ->check(CLI::Range(0, 1024));
  app.add_option("--shards", options.shards, "Shards for each collection, all in this process")
      ->check(CLI::Range(1, 64));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return Fail(error.what());
  }

  // Blocked before any thread starts, so that every thread leaves them to sigwait().
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  // While starting, a failure is told once, below, and not by gRPC's log as well.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  const auto server = isotrope::Server::Start(options);
  if (!server.ok()) return Fail(server.status().message());
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kWarning);
  std::cout << "listening on " << (*server)->address() << '\n';
  if (!options.http.empty()) std::cout << "http on " << (*server)->http_address() << '\n';
  std::cout << std::flush;

  int received = 0;
  sigwait(&stop_signals, &received);
  // An eigendecomposition cannot be interrupted, and the store does not need a clean exit.
  std::thread([] {
    std::this_thread::sleep_for(kLongestStop);
    std::_Exit(0);
  }).detach();
  return 0;
}
