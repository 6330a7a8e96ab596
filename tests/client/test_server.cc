#include "tests/client/test_server.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "absl/log/check.h"

namespace isotrope {

TestServer::TestServer() {
  std::string pattern = std::filesystem::temp_directory_path() / "isotrope-client-XXXXXX";
  PCHECK(mkdtemp(pattern.data()) != nullptr);
  data_ = pattern;
  Start();
}

TestServer::~TestServer() {
  Kill();
  Erase();
}

void TestServer::Start() {
  std::array<int, 2> output{};
  PCHECK(pipe2(output.data(), O_CLOEXEC) == 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  const std::array<const char*, 6> arguments = {
      ISOTROPE_SERVER_PATH, "--data", data_.c_str(), "--listen", address_.c_str(), nullptr};
  CHECK_EQ(posix_spawn(&pid_, arguments[0], &actions, nullptr,
                       const_cast<char* const*>(arguments.data()), environ),
           0);
  posix_spawn_file_actions_destroy(&actions);
  close(output[1]);

  std::string line;
  for (char next = 0; read(output[0], &next, 1) == 1 && next != '\n';) line += next;
  close(output[0]);
  CHECK(line.starts_with("listening on ")) << "the server printed: " << line;
  address_ = line.substr(line.rfind(' ') + 1);
}

void TestServer::Kill() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

void TestServer::Freeze() const {
  kill(pid_, SIGSTOP);
  waitpid(pid_, nullptr, WUNTRACED);
}

}  // namespace isotrope
