#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

namespace isotrope {

// A real isotrope-server on a free loopback port, with a directory of its own.
class TestServer {
 public:
  TestServer();
  TestServer(const TestServer&) = delete;
  TestServer& operator=(const TestServer&) = delete;
  ~TestServer();

  const std::string& address() const { return address_; }

  // Returns once it serves. After a Kill it comes back at the same address.
  void Start();
  void Kill();
  // Removes the data of a killed server.
  void Erase() const { std::filesystem::remove_all(data_); }
  // Leaves its connections open and unanswered.
  void Freeze() const;

 private:
  std::filesystem::path data_;
  std::string address_ = "127.0.0.1:0";
  pid_t pid_ = 0;
};

}  // namespace isotrope
