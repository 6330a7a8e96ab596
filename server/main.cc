#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>
#include <iostream>
#include <thread>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "server/keys.h"
#include "server/log.h"
#include "server/server.h"
#include "server/settings.h"

namespace isotrope {
namespace {

constexpr std::chrono::seconds kLongestStop{3};  // After the drain.

int Fail(const absl::Status& status) {
  std::cerr << "isotrope-server: " << status.message() << '\n';
  return 1;
}

// Blocked before any thread starts, so that every thread leaves them to Stops().
sigset_t BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Waits up to `timeout` for a signal, and says whether one asks for a stop.
bool Stops(const sigset_t& signals, timespec timeout) {
  const int received = sigtimedwait(&signals, nullptr, &timeout);
  return received == SIGINT || received == SIGTERM;
}

int Serve(const Settings& settings) {
  const sigset_t signals = BlockSignals();
  // A failure to start is told once, as a plain line, and not by gRPC's log as well.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);

  // Loading can take minutes. Neither it nor the store needs a clean exit.
  auto starting = std::async(std::launch::async, Server::Start, settings.server);
  while (starting.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (Stops(signals, {})) std::_Exit(0);
  }
  const auto started = starting.get();
  if (!started.ok()) return Fail(started.status());
  Server& server = **started;

  StartLogging(settings.log_level);
  LogLine(LogLevel::kInfo, "started")
      .Text("version", ISOTROPE_VERSION)
      .Text("grpc", server.address())
      .Text("http", server.http_address());
  server.LogDamage();
  std::cout << "listening on " << server.address() << '\n';
  if (!server.http_address().empty()) std::cout << "http on " << server.http_address() << '\n';
  std::cout << std::flush;

  while (!Stops(signals, {.tv_sec = 1})) server.ReloadKeys();
  LogLine(LogLevel::kInfo, "stopping").Text("grpc", server.address());
  // An eigendecomposition cannot be interrupted.
  std::thread([drain = std::chrono::duration<double>(settings.server.drain_seconds)] {
    std::this_thread::sleep_for(drain + kLongestStop);
    std::_Exit(0);
  }).detach();
  return 0;
}

int PrintNewKey(const Settings& settings) {
  const auto& [name, role, collections] = *settings.new_key;
  const absl::StatusOr<std::string> secret = AddKey(settings.server.keys, name, role, collections);
  if (!secret.ok()) return Fail(secret.status());
  std::cout << *secret << '\n';
  return 0;
}

}  // namespace
}  // namespace isotrope

int main(int argc, char** argv) {
  const auto settings = isotrope::Settings::Read(argc, argv);
  if (!settings.ok()) return isotrope::Fail(settings.status());
  if (settings->help) {
    std::cout << *settings->help;
    return 0;
  }
  return settings->new_key ? isotrope::PrintNewKey(*settings) : isotrope::Serve(*settings);
}
