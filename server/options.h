#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "server/tls.h"

namespace isotrope {

// server/settings.cc says what each means.
struct ServerOptions {
  std::filesystem::path data = "isotrope-data";
  std::filesystem::path restore;
  std::string listen = "127.0.0.1:50051";
  std::string http;
  std::vector<std::string> http_names;

  std::string store;
  std::string shard = "0/1";
  std::vector<std::string> peers;
  double log_seconds = 600;

  std::filesystem::path keys;
  TlsFiles tls;
  bool insecure = false;

  size_t threads = 0;
  size_t shards = 1;
  size_t memory = 0;
  std::optional<size_t> vector_memory;
  size_t queue = 1024;
  double drain_seconds = 5;
  double slow_query_ms = 250;
};

}  // namespace isotrope
