// Usage: FUZZ_TARGET=NAME fuzz CORPUS_FOLDER [libFuzzer's flags]. Without a name it lists them.
#include "tests/sanitizers/fuzz.h"

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"

namespace {

isotrope::fuzz::Target chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  isotrope::fuzz::Targets targets;
  AddParsers(targets);
  AddRequests(targets);
  const char* name = std::getenv("FUZZ_TARGET");
  if (name == nullptr) {
    for (const auto& [known, make] : targets) std::cout << known << '\n';
    std::exit(0);
  }
  const std::filesystem::path scratch = std::filesystem::temp_directory_path() / name;
  std::filesystem::remove_all(scratch);
  std::filesystem::create_directories(scratch);
  chosen = targets.at(name)(scratch);
  for (int i = 0; const std::string& seed : chosen.seeds) {
    std::ofstream(std::filesystem::path((*argv)[1]) / ("seed-" + std::to_string(i++))) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  chosen.run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
